use anyhow::Result;
use arena_model::Progress;
use arena_postgres::{Database, Endpoint, Home};
use arena_report::printable;
use arena_store::{Store, new_secret};

use super::{Command, Host, output};
use crate::config::environment::shared_database;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print each account
    ListUsers,
    /// Set an account's password, and end its sessions
    ResetPassword {
        email: String,
        /// [default: a new one, which is printed]
        #[arg(long, env = "LEAK_ARENA_PASSWORD", hide_env_values = true)]
        password: Option<String>,
    },
    /// Print a token with which one account can register, within a week
    Invite,
    /// Delete an account, and each project that has no other member
    DeleteUser { email: String },
}

impl Command for Args {
    fn run(self, _: Host) -> Result<u8> {
        super::on_one_thread(self.action.run())
    }
}

impl Action {
    async fn run(self) -> Result<u8> {
        let shared = shared_database()?.map(|admin| Endpoint { admin, app: None });
        let database = Database::open(shared, &Home::from_env()?, &Progress::silent()).await?;
        let store = Store::open(database.endpoint.admin.clone(), crate::verbs::saved::tagged).await?;
        let lines = match self {
            Self::ListUsers => {
                let accounts = store.accounts().await?.into_iter();
                accounts
                    .map(|own| {
                        format!(
                            "{}  {}{}",
                            &own.created_at[..10],
                            own.email,
                            if own.is_operator { "  (operator)" } else { "" }
                        )
                    })
                    .collect()
            }
            Self::ResetPassword { email, password } => {
                let (is_made, password) = (password.is_none(), password.unwrap_or_else(|| new_secret("")));
                store.set_password(&email, &password).await.map(|()| Vec::from_iter(is_made.then_some(password)))?
            }
            Self::Invite => vec![store.invite(!store.has_operator().await?).await?],
            Self::DeleteUser { email } => store.delete_account(&email).await.map(|()| Vec::new())?,
        };
        output::print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())?;
        Ok(0)
    }
}
