//! Reads what an app offers, and signs its users in.

use anyhow::{Result, bail};
use arena_model::BadInput;
use reqwest::Method;
use reqwest::header::HeaderMap;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Spec;
use super::accounts::{self, Account};
use super::recipe::pin;
use super::surface::Operation;
use super::surface::openapi::{self, Document};
use super::wire::http::Api;
use super::wire::{Wire, mcp};

/// The budget's default is the first, and the second for each operation.
const REQUESTS: [usize; 2] = [1000, 60];

pub struct Opened<'a> {
    pub wire: Wire<'a>,
    pub accounts: Vec<Account>,
    pub operations: Vec<Operation>,
}

/// For a dry run, nobody is signed up or in.
pub async fn open<'a>(spec: &Spec, cancel: &'a CancellationToken, is_dry: bool) -> Result<Opened<'a>> {
    spec.options.validate()?;
    let (app, mut wire) = (&spec.app, Wire::new(spec.options.rate, cancel));
    let mut cast = accounts::cast(app)?;
    let (mut operations, mut key) = (Vec::new(), None);
    if let Some(source) = &app.openapi {
        let (document, api) = read_the_document(spec, source).await?;
        (operations, key, wire.http) = (document.operations, document.key, Some(api));
    }
    for (account, user) in
        cast.iter_mut().filter(|(account, user)| !account.is_nobody() && (user.env.is_some() || !is_dry))
    {
        accounts::sign_in(account, user, app, wire.http.as_ref(), key.as_ref()).await?;
    }
    let accounts: Vec<Account> = cast.into_iter().map(|(account, _)| account).collect();
    if let Some(address) = &app.mcp {
        let server =
            mcp::Server::open(mcp::Address::parse(address)?, &spec.folder, &accounts, spec.options.timeout()).await?;
        operations.extend(server.operations().await?);
        wire.mcp = Some(server);
    }
    app.ensure_routes_exist(&Vec::from_iter(operations.iter().map(|own| own.name.as_str())))?;
    for operation in &mut operations {
        for (_, given) in
            app.requests.iter().filter(|(route, _)| super::config::fits(route, &operation.name)).collect::<Vec<_>>()
        {
            pin(operation, given);
        }
    }
    wire.budget = app.budget.unwrap_or(REQUESTS[0] + REQUESTS[1] * operations.len());
    Ok(Opened { wire, accounts, operations })
}

async fn read_the_document(spec: &Spec, source: &str) -> Result<(Document, Api)> {
    let given = spec.app.base_url.as_deref().map(|url| arena_http::parse_url("base_url", url)).transpose()?;
    let (text, origin) = match &spec.document {
        Some(text) => (text.clone(), None),
        None => {
            let url = arena_http::parse_url("openapi", source)?;
            (fetch(spec, &url).await?, Some(url))
        }
    };
    let document = openapi::parse(&text)?;
    let base = match (given, origin) {
        (Some(given), _) if given.path() != "/" => given,
        (Some(mut url), _) | (None, Some(mut url)) => {
            url.set_path(&document.base_path);
            url.set_query(None);
            url
        }
        (None, None) => bail!(BadInput::new(
            "openapi",
            "is a file, so give the app's address with --base-url. The document's own `servers` are never called"
        )),
    };
    Ok((document, Api::new(base, spec.options.timeout())?))
}

/// As nobody, and then as the first user.
async fn fetch(spec: &Spec, url: &Url) -> Result<String> {
    let api = Api::new(url.clone(), spec.options.timeout())?;
    let mut answer = api.exchange(&Method::GET, url.clone(), HeaderMap::new(), None).await;
    if let Some(variable) =
        spec.app.users.first().and_then(|user| user.env.as_ref()).filter(|_| matches!(answer.status, 401 | 403))
    {
        let mut account = Account::default();
        account.take(&arena_http::secret(variable)?, None)?;
        answer = api.exchange(&Method::GET, url.clone(), account.headers, None).await;
    }
    let cause = match answer.status {
        200 => return Ok(answer.text.trim_start_matches(|own: char| own.is_whitespace()).into()),
        300..400 => "it redirects to another origin. Give that address if it is yours".into(),
        _ => answer.reason(),
    };
    bail!(BadInput::new("openapi", format!("cannot read {}: {cause}", arena_http::shown(url))))
}
