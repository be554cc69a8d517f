use hmac::{Hmac, KeyInit, Mac};
use sqlx::{PgPool, PgTransaction};

pub async fn as_user(pool: &PgPool, key: &[u8], identity: &serde_json::Value) -> sqlx::Result<PgTransaction<'static>> {
    let mut transaction = pool.begin().await?;
    let challenge: String = sqlx::query_scalar("SELECT agent_memory.challenge()").fetch_one(&mut *transaction).await?;
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(format!("{challenge}.{identity}").as_bytes());
    let token = format!("{}.{identity}", hex::encode(mac.finalize().into_bytes()));
    sqlx::query("SELECT set_config('app.identity', $1, true)").bind(token).execute(&mut *transaction).await?;
    Ok(transaction)
}
