//! What statements read, assign and return.

use std::ops::Range;

use crate::Kind::{self, *};
use crate::{Name, Node};

const QUERIES: [Kind; 7] = [SELECT, INSERT, UPDATE, DELETE, MERGE, TRUNCATE, PLPGSQL_EXPR];
/// Stands in a dynamic statement for what is only known when it runs.
const HOLE: &str = "_x";

/// A table or view that a statement names.
pub struct Mention {
    pub table: Name,
    pub alias: String,
    /// Where its columns can be named.
    pub scope: Range<usize>,
    /// The kind of statement, if that writes to it.
    pub written_by: Option<Kind>,
}

/// A value that goes into a variable or a column.
pub struct Assignment<'a> {
    pub target: &'a Node,
    pub value: &'a Node,
}

impl Node {
    /// What a query gives, column by column.
    pub fn selected(&self) -> Vec<&Self> {
        let list = match self.kind {
            SELECT => self.child(SELECT_CLAUSE),
            INSERT | UPDATE | DELETE => self.child(RETURNING_CLAUSE),
            PLPGSQL_EXPR => Some(self),
            COMPOUND_SELECT | PAREN_SELECT => return self.first_operand().map(Self::selected).unwrap_or_default(),
            _ => None,
        };
        let targets = list.and_then(|list| list.child(TARGET_LIST)).into_iter().flat_map(|list| &list.children);
        targets.filter(|target| target.kind == TARGET).filter_map(|target| target.children.first()).collect()
    }

    pub fn mentions(&self) -> Vec<Mention> {
        let mut found = Vec::new();
        for query in self.walk().filter(|node| QUERIES.contains(&node.kind)) {
            let mut add = |holder: &Self, table: &Self, written_by| {
                let Some(table) = table.name() else { return };
                let aliases = [FROM_ALIAS, OPTIONAL_AS_ALIAS, REQUIRED_AS_ALIAS];
                let alias = aliases.iter().find_map(|&kind| holder.child(kind)?.name_in(TABLE_ALIAS));
                let alias = alias.unwrap_or_else(|| table.clone()).name;
                found.push(Mention { table, alias, scope: query.range(), written_by });
            };
            let target = query.child(RELATION_NAME).unwrap_or(query).child(RELATION_NAME_REF);
            let truncated = query.child(TABLE_LIST).into_iter().flat_map(|list| list.all(TABLE_NAME_REF));
            target.into_iter().chain(truncated).for_each(|table| add(query, table, Some(query.kind)));
            let own = query.children.iter().flat_map(|child| child.walk_while(|node| !QUERIES.contains(&node.kind)));
            for item in own.filter(|node| node.kind == RELATION_FROM_ITEM) {
                item.child(RELATION_NAME_REF).into_iter().for_each(|table| add(item, table, None));
            }
        }
        found
    }

    /// Variables that hold a whole row, as after `SELECT * INTO found`, each with the query.
    pub fn records(&self) -> impl Iterator<Item = (String, &Self)> {
        self.walk().filter_map(|node| {
            let variable = match node.kind {
                PLPGSQL_FOR_QUERY_STMT => node.child(PLPGSQL_FOR_VARIABLE)?,
                PLPGSQL_EXEC_SQL_STMT => node.child(INTO_CLAUSE)?,
                _ => return None,
            };
            Some((variable.name()?.name, node.children.iter().find(|child| QUERIES.contains(&child.kind))?))
        })
    }

    pub fn assignments(&self) -> Vec<Assignment<'_>> {
        fn of_kind(parent: Option<&Node>, kind: Kind) -> Vec<&Node> {
            parent.into_iter().flat_map(|parent| &parent.children).filter(|child| child.kind == kind).collect()
        }
        let of_node = |node| {
            let node: &Self = node;
            let (targets, values) = match node.kind {
                PLPGSQL_ASSIGN_STMT => (of_kind(Some(node), PLPGSQL_ASSIGN_TARGET), of_kind(Some(node), PLPGSQL_EXPR)),
                PLPGSQL_VAR_DECL => {
                    (of_kind(Some(node), PLPGSQL_VAR_NAME), of_kind(node.child(PLPGSQL_VAR_INIT), PLPGSQL_EXPR))
                }
                SET_SINGLE_COLUMN => (of_kind(Some(node), COLUMN_TARGET), node.operands().collect()),
                PLPGSQL_EXEC_SQL_STMT => {
                    let values = node.children.first().map(Self::selected).unwrap_or_default();
                    (of_kind(node.child(INTO_CLAUSE), PLPGSQL_ASSIGN_TARGET), values)
                }
                _ => Default::default(),
            };
            targets.into_iter().zip(values).map(|(target, value)| Assignment { target, value })
        };
        self.walk().flat_map(of_node).collect()
    }

    /// What each INSERT gives to each column, in its first row.
    pub fn insertions(&self) -> impl Iterator<Item = Assignment<'_>> {
        self.all(INSERT).flat_map(|insert| {
            let columns = insert.child(COLUMN_TARGET_LIST).into_iter().flat_map(|list| list.all(COLUMN_TARGET));
            let values = match insert.child(VALUES).and_then(|values| values.find(ROW)) {
                Some(row) => row.operands().collect(),
                None => insert.child(SELECT).map(Self::selected).unwrap_or_default(),
            };
            columns.zip(values).map(|(target, value)| Assignment { target, value })
        })
    }

    /// What a function's body returns: expressions, or whole queries.
    pub fn results(&self) -> Vec<&Self> {
        let returns = [PLPGSQL_RETURN_STMT, PLPGSQL_RETURN_NEXT_STMT, PLPGSQL_RETURN_QUERY_STMT, RETURN_STMT];
        let returned = self.walk().filter(|node| returns.contains(&node.kind)).filter_map(Self::first_operand);
        let is_query = |node: &&Self| [SELECT, COMPOUND_SELECT].contains(&node.kind);
        let outermost =
            self.walk_while(|node| !is_query(&node) && !QUERIES.contains(&node.kind) && node.kind != PLPGSQL);
        Some(returned.collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
            .unwrap_or_else(|| Vec::from_iter(outermost.filter(is_query).last()))
    }

    pub fn executes_text(&self) -> bool {
        self.leaves().any(|leaf| leaf.is("execute"))
    }

    /// The statements that a body may build as text and run, as far as they are written out.
    pub fn dynamic(&self) -> Vec<Self> {
        let is_text = |node: &Self| node.kind == LITERAL || node.binary().is_some_and(|(_, own, _)| own == "||");
        let builders = self.walk_while(|node| !is_text(node)).filter(|node| is_text(node));
        let written = |builder: &Self| {
            let pattern = |piece: &Self| piece.calls_of("format").next()?.arguments.first()?.string();
            let known = |piece: &Self| piece.string().or_else(|| pattern(piece)).unwrap_or(HOLE.into());
            let pieces = builder.concatenated().into_iter().map(known);
            Self::parse_template(&pieces.collect::<String>())
        };
        if self.executes_text() { builders.map(written).collect() } else { Vec::new() }
    }

    /// Statements with the placeholders of `format` in them. Every position stays as it is.
    pub fn parse_template(text: &str) -> Self {
        crate::statements(&text.replace("%I", HOLE).replace("%s", HOLE).replace("%L", "''"))
    }
}

#[cfg(test)]
mod tests {
    use crate::body;

    const BODY: &str = "DECLARE me uuid := auth.uid(); BEGIN
        SELECT a, b INTO STRICT x, y FROM s.one o JOIN two ON true WHERE c IN (SELECT d FROM three);
        INSERT INTO four (e) VALUES (me) RETURNING id INTO z;
        EXECUTE format('DELETE FROM five WHERE %I = ', x) || y;
        EXECUTE 'TRUNCATE six';
        RETURN z; END";

    #[test]
    fn a_body_shows_its_tables_and_assignments() {
        let tree = body("plpgsql", BODY);
        let tables = |tree: &crate::Node| {
            let shown =
                |own: crate::Mention| format!("{} {} {}", own.table.whole(), own.alias, own.written_by.is_some());
            tree.mentions().into_iter().map(shown).collect::<Vec<_>>()
        };
        assert_eq!(tables(&tree), ["s.one o false", "two two false", "three three false", "four four true"]);
        assert_eq!(tree.dynamic().iter().flat_map(tables).collect::<Vec<_>>(), ["five five true", "six six true"]);
        let assigned = tree.assignments().into_iter().chain(tree.insertions());
        let assigned: Vec<_> = assigned.map(|own| format!("{}={}", own.target.text(), own.value.text())).collect();
        assert_eq!(assigned, ["me=auth.uid()", "x=a", "y=b", "z=id", "e=me"]);
    }

    #[test]
    fn each_form_of_body_has_a_result() {
        for (language, text) in [
            ("plpgsql", "BEGIN PERFORM 1; RETURN a; END"),
            ("sql", "SELECT 1; SELECT a"),
            ("sql", "RETURN a"),
            ("sql", "BEGIN ATOMIC SELECT a; END"),
        ] {
            let tree = body(language, text);
            assert_eq!(tree.results().iter().map(|own| own.bare().text()).collect::<Vec<_>>(), ["a"], "{text}");
        }
    }
}
