//! The routes and wire formats of the tools that leak-arena replaces: adk-leak-arena's live arena, benchmark and
//! history, and agentleak's agent API, discovery files and schemas.

mod agent;
mod arena;
mod benchmark;
mod discovery;
mod gates;
mod history;
pub mod schemas;

use crate::web::Routes;
use crate::web::access::Rules;

pub fn routes() -> Routes {
    let of_the_arena = arena::routes().merge(benchmark::routes()).merge(history::routes());
    let selftests = ["/api/selftest", "/api/selftest-header"];
    let rules = Rules {
        public: [&discovery::GUIDES[..], &discovery::CARDS, &["/api/agent/onboard", "/api/schemas", "/api/schemas/"]]
            .concat(),
        keyed: [&selftests[..], &["/api/agent/"]].concat(),
        uploads: [selftests, ["/api/agent/improve", "/api/agent/code"]].concat(),
    };
    Routes { api: of_the_arena.merge(agent::routes()).merge(schemas::routes()), plain: discovery::router(), rules }
}
