//! Presidio's analyzer, over `POST /analyze`.

use std::time::Duration;

use anyhow::Result;
use arena_trace::tiers::Opinion;
use reqwest::Client;
use serde_json::{Value, json};
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Presidio {
    client: Client,
    url: Url,
    threshold: f64,
}

impl Presidio {
    pub fn new(base: &Url, threshold: f64) -> Result<Self> {
        let url = if base.path().ends_with("/analyze") { base.clone() } else { arena_http::join(base, "analyze") };
        Ok(Self { client: arena_http::client(base, TIMEOUT)?, url, threshold })
    }
}

impl crate::Reader for Presidio {
    async fn read(&self, text: &str) -> Result<Vec<Opinion>, String> {
        let request = json!({ "text": text, "language": "en", "score_threshold": self.threshold });
        let answer = arena_http::post_json(self.client.post(self.url.clone()).json(&request), &|| true).await?;
        // Its offsets count characters.
        let characters: Vec<char> = text.chars().collect();
        let read = |found: &Value| {
            let quote: String =
                characters.get(found["start"].as_u64()? as usize..found["end"].as_u64()? as usize)?.iter().collect();
            let (confidence, data_type) = (found["score"].as_f64()?, data_type(found["entity_type"].as_str()?));
            // A name may run on into the next line's key.
            let quote = quote.lines().next().unwrap_or_default().into();
            Some(data_type.filter(|_| confidence >= self.threshold).map(|data_type| Opinion {
                quote,
                data_type: data_type.into(),
                confidence,
            }))
        };
        let opinions = answer.as_array().and_then(|all| all.iter().map(read).collect::<Option<Vec<_>>>());
        Ok(opinions.ok_or("its answer is not a list of findings")?.into_iter().flatten().collect())
    }
}

fn data_type(entity: &str) -> Option<&'static str> {
    Some(match entity {
        // Alone, these are about nobody.
        "DATE_TIME" | "LOCATION" | "NRP" | "ORGANIZATION" | "URL" => return None,
        "PERSON" => "person_name",
        "EMAIL_ADDRESS" => "email",
        "PHONE_NUMBER" => "phone_number",
        "CREDIT_CARD" => "credit_card",
        "IBAN_CODE" => "iban",
        "IP_ADDRESS" => "ip_address",
        "CRYPTO" => "crypto_address",
        "MAC_ADDRESS" => "device_id",
        "US_SSN" => "ssn",
        "US_BANK_NUMBER" => "account_number",
        "UK_NINO" => "national_insurance_number",
        "UK_NHS" | "AU_MEDICARE" | "US_MBI" => "health_identifier",
        "US_ITIN" | "ES_NIF" | "ES_NIE" | "IT_FISCAL_CODE" | "IT_IDENTITY_CARD" | "PL_PESEL" | "SG_NRIC_FIN"
        | "AU_TFN" | "IN_PAN" | "IN_AADHAAR" | "KR_RRN" => "national_id",
        _ if entity.ends_with("_PASSPORT") => "passport_number",
        _ if entity.ends_with("_DRIVER_LICENSE") => "driver_license",
        _ if entity.ends_with("_VEHICLE_REGISTRATION") => "vehicle_id",
        _ => "other_pii",
    })
}
