use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgTypeInfo};
use sqlx::{Encode, Postgres, Type};

use crate::sql::Sql;

/// pgvector as one database has it installed.
#[derive(Clone, Debug)]
pub struct VectorType {
    pub oid: Oid,
    pub schema: Sql,
}

/// A vector parameter. It names its type by oid, since the extension may be outside the role's search path.
pub struct Vector<'a> {
    pub oid: Oid,
    pub values: &'a [f32],
}

impl Vector<'_> {
    /// Appends pgvector's binary form, which parameters and COPY share.
    pub fn write(values: &[f32], out: &mut Vec<u8>) {
        out.extend((values.len() as u16).to_be_bytes());
        out.extend([0, 0]);
        let start = out.len();
        out.resize(start + 4 * values.len(), 0);
        for (bytes, value) in out[start..].chunks_exact_mut(4).zip(values) {
            bytes.copy_from_slice(&value.to_be_bytes());
        }
    }
}

impl Type<Postgres> for Vector<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("vector")
    }
}

impl Encode<'_, Postgres> for Vector<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        Self::write(self.values, buffer);
        Ok(IsNull::No)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(self.oid))
    }
}
