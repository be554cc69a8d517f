//! Files that hold both the way up and the way down.

/// The comment that opens each half, for goose, dbmate, sql-migrate, node-pg-migrate, tern, Play, MyBatis and Atlas.
const UP_MARKS: [&str; 6] = ["+goose up", "migrate:up", "+migrate up", "up migration", "!ups", "migration.sql"];
const DOWN_MARKS: [&str; 7] = [
    "+goose down",
    "migrate:down",
    "+migrate down",
    "down migration",
    "create above / drop below",
    "!downs",
    "//@undo",
];
const ATLAS_ARCHIVE: &str = "-- atlas:txtar";

/// Blanks the way down. Lines keep their numbers.
pub fn forward_part(text: &str) -> String {
    let (mut is_down, is_archive) = (false, text.trim_start().starts_with(ATLAS_ARCHIVE));
    let lines = text.split_inclusive('\n').map(|line| {
        if line.trim_start().starts_with("--") {
            let comment = line.trim_start_matches([' ', '\t', '-']).to_ascii_lowercase();
            // Prose, such as "Down migration: none", marks nothing.
            let is_mark = |rest: &str| {
                ["", "transaction:false", "transaction:true", "notransaction"]
                    .contains(&rest.trim_matches([' ', '-', '\r', '\n']))
            };
            let opens = |marks: &[&str]| marks.iter().any(|mark| comment.strip_prefix(mark).is_some_and(is_mark));
            let opens_a_member = is_archive && comment.trim_end().ends_with(".sql --");
            is_down = (is_down || opens_a_member || opens(&DOWN_MARKS)) && !opens(&UP_MARKS);
        }
        if is_down { "\n" } else { line }
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_down_is_blanked_wherever_it_stands() {
        assert_eq!(forward_part("-- +goose Up\r\nA;\r\n-- +goose Down\r\nB;\r\n"), "-- +goose Up\r\nA;\r\n\n\n");
        assert_eq!(forward_part("-- migrate:down\nB;\n-- migrate:up\nA;"), "\n\n-- migrate:up\nA;");
        assert_eq!(forward_part("-- Down migration: none\nA;"), "-- Down migration: none\nA;");
    }

    #[test]
    fn only_the_migration_of_an_atlas_archive_runs() {
        let members = "-- checks.sql --\nC;\n-- migration.sql --\nA;\n-- down.sql --\nB;";
        let forward = forward_part(&format!("{ATLAS_ARCHIVE}\n{members}"));
        assert_eq!(forward.lines().filter(|line| line.ends_with(';')).collect::<Vec<_>>(), ["A;"]);
        assert_eq!(forward_part(members), members);
    }
}
