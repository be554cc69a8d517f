use bytes::BytesMut;
use postgres_types::ToSql;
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
pub struct Vector {
    oid: Oid,
    values: pgvector::Vector,
}

impl Vector {
    pub fn new(oid: Oid, values: &[f32]) -> Self {
        Self { oid, values: values.to_vec().into() }
    }

    /// Appends a vector to a row of a binary COPY.
    pub fn write(values: &[f32], row: &mut BytesMut) -> anyhow::Result<()> {
        // The encoding does not depend on the type that it is told.
        let written = pgvector::Vector::from(values.to_vec()).to_sql(&postgres_types::Type::UNKNOWN, row);
        written.map(drop).map_err(anyhow::Error::from_boxed)
    }
}

impl Type<Postgres> for Vector {
    fn type_info() -> PgTypeInfo {
        pgvector::Vector::type_info()
    }
}

impl Encode<'_, Postgres> for Vector {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        self.values.encode_by_ref(buffer)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_oid(self.oid))
    }
}
