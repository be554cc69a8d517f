//! The column or variable that an expression stands for, or the part of one.

use crate::Kind::*;
use crate::expression::elements;
use crate::{Name, Node};

/// Calls that leave a value as it is, for our purposes.
const TRANSPARENT: [&str; 9] = ["lower", "upper", "coalesce", "nullif", "any", "trim", "btrim", "to_jsonb", "unnest"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reference {
    pub qualifier: Option<String>,
    pub name: String,
    /// The keys in its JSON.
    pub path: Vec<String>,
    /// The separator, and the position from 0.
    pub segment: Option<(String, usize)>,
}

impl Reference {
    pub fn is_whole(&self) -> bool {
        self.path.is_empty() && self.segment.is_none()
    }
}

impl Node {
    /// One step into JSON: what is looked into, the keys, and the key's expression if it is no constant.
    fn json_step(&self) -> Option<(&Self, Vec<String>, Option<&Self>)> {
        if let Some(call) = self.call().filter(|call| call.name.contains("_extract_path")) {
            let (root, keys) = call.arguments.split_first()?;
            return Some((root, keys.iter().flat_map(|key| key.strings()).collect(), None));
        }
        let (root, operator, key) = self.binary()?;
        match (operator.as_str(), key.string()) {
            ("->" | "->>", Some(key)) => Some((root, vec![key], None)),
            ("#>" | "#>>", Some(path)) => Some((root, elements(&path), None)),
            ("->" | "->>" | "#>" | "#>>", None) => Some((root, Vec::new(), Some(key))),
            _ => None,
        }
    }

    /// Splits `root -> 'a' ->> 'b'` into its root and its keys. A last key that is no constant is the third part.
    pub fn json_path(&self) -> (&Self, Vec<String>, Option<&Self>) {
        let Some((inner, keys, dynamic)) = self.bare().json_step() else { return (self.bare(), Vec::new(), None) };
        let (root, outer, _) = inner.json_path();
        (root, [outer, keys].concat(), dynamic)
    }

    /// Every look into JSON that no other one continues.
    pub fn json_paths(&self) -> Vec<&Self> {
        let steps: Vec<(&Self, &Self)> =
            self.walk().filter_map(|node| Some((node, node.json_step()?.0.bare()))).collect();
        let continued: std::collections::HashSet<_> = steps.iter().map(|(_, inner)| inner.range()).collect();
        steps.into_iter().map(|(node, _)| node).filter(|node| !continued.contains(&node.range())).collect()
    }

    pub fn reference(&self) -> Option<Reference> {
        let (root, path, _) = self.json_path();
        let position = |index: &Self| index.constants().first()?.parse::<usize>().ok()?.checked_sub(1);
        let segment = |of: &Self, separator: String, index: &Self| {
            Some(Reference { segment: Some((separator, position(index)?)), ..of.reference()? })
        };
        match root.kind {
            LITERAL => root.child(POSITIONAL_PARAM).map(|_| Reference {
                name: root.text().into(),
                path,
                ..Reference::default()
            }),
            NAME_REF | FIELD_EXPR | PLPGSQL_ASSIGN_TARGET | PLPGSQL_VAR_NAME | COLUMN_TARGET => {
                root.name().map(|Name { qualifier, name }| Reference { qualifier, name, path, segment: None })
            }
            INDEX_EXPR => {
                let [array, index] = root.operands().collect::<Vec<_>>()[..] else { return None };
                // Supabase generates this column from a file's name.
                if array.reference().is_some_and(|column| column.name == "path_tokens") {
                    return segment(array, "/".into(), index).map(|own| Reference { name: "name".into(), ..own });
                }
                let call = array.bare().call()?;
                let separator = call.arguments.get(1).map_or(Some("/".into()), |separator| separator.string())?;
                segment(call.arguments.first()?, separator, index)
            }
            _ => {
                let call = root.call()?;
                match call.arguments[..] {
                    [of, separator, index] if call.name == "split_part" => segment(of, separator.string()?, index),
                    [first, ..] if TRANSPARENT.contains(&call.name.as_str()) => {
                        first.reference().map(|inner| Reference { path: [inner.path.clone(), path].concat(), ..inner })
                    }
                    _ => None,
                }
            }
        }
    }

    /// Every column or variable that it names, with the node that does so.
    pub fn references(&self) -> impl Iterator<Item = (&Self, Reference)> {
        let is_name = |node: &Self| [NAME_REF, FIELD_EXPR].contains(&node.kind) && node.name().is_some();
        let callees: std::collections::HashSet<_> =
            self.all(CALL_EXPR).filter_map(|call| call.children.first()).map(Self::range).collect();
        let names = self
            .walk_while(move |node| !is_name(node))
            .filter(move |node| is_name(node) && !callees.contains(&node.range()));
        names.filter_map(|node| Some((node, node.reference()?)))
    }
}

#[cfg(test)]
mod tests {
    use crate::expression;

    #[test]
    fn a_reference_shows_through_casts_paths_and_segments() {
        let found =
            |text| expression(text).reference().map(|own| format!("{} {:?} {:?}", own.name, own.path, own.segment));
        assert_eq!(found("(((t.meta -> 'a'::text) ->> 'b'::text))::uuid").unwrap(), r#"meta ["a", "b"] None"#);
        assert_eq!(found("meta -> 'a' #>> '{b,c}'").unwrap(), r#"meta ["a", "b", "c"] None"#);
        assert_eq!(found("lower((\"Id\")::character varying(8))").unwrap(), "Id [] None");
        assert_eq!(found("(storage.foldername(name))[1]").unwrap(), r#"name [] Some(("/", 0))"#);
        assert_eq!(found("split_part(prefix, '.'::text, 2)").unwrap(), r#"prefix [] Some((".", 1))"#);
        assert_eq!((found("auth.uid()"), found("a || b")), (None, None));
    }

    #[test]
    fn a_function_is_no_column() {
        let tree = expression("owner(t.a) = b");
        assert_eq!(tree.references().map(|(node, _)| node.text()).collect::<Vec<_>>(), ["t.a", "b"]);
    }
}
