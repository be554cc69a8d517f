//! Privileges that the SQL gives or takes column by column. PostgreSQL forgets a column's REVOKE while the whole table
//! is granted, so only the statements show what was meant.

use arena_sql::Kind::*;
use arena_sql::{Name, Node};

pub struct ColumnGrant {
    pub table: Name,
    pub roles: Vec<String>,
    /// `read` or `update`.
    pub command: &'static str,
    pub columns: Vec<String>,
    pub is_revoked: bool,
}

pub fn stated_by(statement: &Node) -> Vec<ColumnGrant> {
    let names = |list: &Node, kind| list.all(kind).filter_map(Node::name).map(|own| own.name).collect::<Vec<_>>();
    let of_privilege = |privilege: &Node| {
        let first = privilege.leaves().next()?;
        let command = [("select", "read"), ("update", "update")].into_iter().find(|(word, _)| first.is(word))?.1;
        Some(ColumnGrant {
            table: statement.child(ON_PRIVILEGE_OBJECTS_CLAUSE)?.name_in(PATH_REF)?,
            roles: names(statement.child(ROLE_REF_LIST)?, ROLE_REF),
            command,
            columns: names(privilege.find(COLUMN_REF_LIST)?, COLUMN_NAME_REF),
            is_revoked: statement.kind == REVOKE,
        })
    };
    let privileges = statement.all(REVOKE_COMMAND).filter(|_| [GRANT, REVOKE].contains(&statement.kind));
    privileges.filter_map(of_privilege).collect()
}
