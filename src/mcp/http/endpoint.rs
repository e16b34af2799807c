//! Answers one request: admits it, reads its message, and has the protocol answer that.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method, Request, StatusCode};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::caller::CallerConnection;
use super::headers;
use super::origin::{self, CallerOrigin};
use super::rate::Rate;
use super::refusal::{MAX_CALLS, PATH, Refusal};
use super::token::Token;
use crate::jsonrpc::{self, MAX_MESSAGE_BYTES, Message, Response, RpcError};
use crate::mcp::protocol::{self, Handling, McpServer, Work};
use crate::sys::digest;
use crate::sys::sync::Cancel;

const HEALTH_PATH: &str = "/healthz";
/// Of a refused body.
const MAX_DISCARDED_BYTES: usize = 32 << 20;

type Reply = hyper::Response<Full<Bytes>>;

pub struct McpEndpoint {
    pub server: McpServer,
    /// How long a connection may go without a call.
    pub idle_time: Duration,
    /// Comparing digests takes the same time however much of a guess is right.
    token_digest: String,
    rate: Rate,
    calls: Arc<Semaphore>,
}

/// hyper drops a request's future when its caller goes away.
struct CancelOnDrop(Cancel);

impl McpEndpoint {
    pub fn new(server: McpServer, token: &Token, idle_time: Duration) -> Self {
        Self {
            server,
            idle_time,
            token_digest: digest::of_bytes(token.reveal().as_bytes()),
            rate: Rate::default(),
            calls: Arc::new(Semaphore::new(MAX_CALLS)),
        }
    }

    pub async fn respond(&self, request: Request<Incoming>, connection: &CallerConnection) -> Reply {
        let (head, mut body) = request.into_parts();
        let origin = CallerOrigin::of(&head.headers, connection.local, |origin| self.server.allows_origin(origin));
        let mut reply = match (head.uri.path().trim_end_matches('/'), &head.method) {
            _ if matches!(origin, CallerOrigin::Foreign) => refused(Refusal::ForeignOrigin),
            (PATH, &Method::OPTIONS) if matches!(origin, CallerOrigin::Allowed(_)) => {
                let mut allowed = reply(StatusCode::NO_CONTENT, "text/plain", String::new());
                *allowed.headers_mut() = origin::preflight(&head.headers);
                allowed
            }
            (HEALTH_PATH, &Method::GET | &Method::HEAD) => reply(StatusCode::OK, "text/plain", "ok\n".into()),
            (PATH, method) => self.post(method, &head.headers, &mut body, connection).await.unwrap_or_else(refused),
            _ => refused(Refusal::UnknownPath),
        };
        origin.add_to_reply(reply.headers_mut());
        // Closing with bytes unread would reset the connection before the caller has seen why.
        if !body.is_end_stream() {
            tokio::spawn(async move {
                let mut rest = Limited::new(body, MAX_DISCARDED_BYTES);
                while let Some(Ok(_)) = rest.frame().await {}
            });
        }
        // A shorter time than ours, so that a client never sends on a connection that we are closing.
        let keep_alive = format!("timeout={}", self.idle_time.as_secs() * 2 / 3);
        reply.headers_mut().extend(HeaderValue::try_from(keep_alive).map(|value| (headers::KEEP_ALIVE, value)));
        log::debug!("answered {} with {}", connection.peer, reply.status());
        reply
    }

    async fn post(
        &self,
        method: &Method,
        headers: &HeaderMap,
        body: &mut Incoming,
        connection: &CallerConnection,
    ) -> Result<Reply, Refusal> {
        let token = headers::bearer_token(headers).ok_or(Refusal::NoToken)?;
        if digest::of_bytes(token.as_bytes()) != self.token_digest {
            return Err(Refusal::WrongToken);
        }
        if method != Method::POST {
            return Err(Refusal::NotPost);
        }
        // After the token, so that strangers behind the same proxy cannot use up the team's share.
        if !self.rate.admits(connection.peer.ip(), Instant::now()) {
            return Err(Refusal::TooFast);
        }
        let bytes = read_body(body).await?;
        let _busy = connection.begin_call();
        match jsonrpc::parse(&bytes) {
            Ok(Some(message)) if message.id.is_some() => self.answer(headers, message).await,
            Ok(None) if bytes.trim_ascii().is_empty() => Err(Refusal::CutShort),
            Ok(_) => Ok(reply(StatusCode::ACCEPTED, "text/plain", String::new())),
            Err((id, error)) => Ok(json_reply(StatusCode::BAD_REQUEST, &id, Err(error))),
        }
    }

    async fn answer(&self, headers: &HeaderMap, message: Message) -> Result<Reply, Refusal> {
        let id = message.id.clone().unwrap_or_default();
        if let Err(error) = headers::check_against(headers, &message) {
            return Ok(json_reply(StatusCode::BAD_REQUEST, &id, Err(error)));
        }
        let session = headers::session_for(&message).and_then(|session| HeaderValue::try_from(session).ok());
        let needs = headers::needs_of_session(headers).unwrap_or_default();
        let is_stateless = protocol::revision(&message.params) == Some(protocol::STATELESS);
        let response = match self.server.answer(&message.method, message.params, needs) {
            Handling::Ready(response) => response,
            Handling::Work(work) => self.run(work).await?,
        };
        // In the older revisions, 404 would say that a session has ended.
        let is_not_found = is_stateless && response.as_ref().is_err_and(RpcError::is_unknown_method);
        let mut reply = json_reply(if is_not_found { StatusCode::NOT_FOUND } else { StatusCode::OK }, &id, response);
        reply.headers_mut().extend(session.map(|session| (headers::SESSION, session)));
        Ok(reply)
    }

    async fn run(&self, work: Work) -> Result<Response, Refusal> {
        let permit = self.calls.clone().try_acquire_owned().map_err(|_| Refusal::TooBusy)?;
        let cancel = Cancel::default();
        let _guard = CancelOnDrop(cancel.clone());
        let running = tokio::task::spawn_blocking(move || {
            // Cancelled work counts until it has ended, so that leaving cannot pile up threads.
            let _permit = permit;
            work(&cancel)
        });
        Ok(running.await.unwrap_or_else(|_| Err(Cancel::error().into())))
    }
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

async fn read_body(body: &mut Incoming) -> Result<Bytes, Refusal> {
    if body.size_hint().lower() > MAX_MESSAGE_BYTES {
        return Err(Refusal::TooLarge);
    }
    match Limited::new(body, MAX_MESSAGE_BYTES as usize).collect().await {
        Ok(collected) => Ok(collected.to_bytes()),
        Err(cause) if cause.is::<LengthLimitError>() => Err(Refusal::TooLarge),
        Err(_) => Err(Refusal::CutShort),
    }
}

fn refused(refusal: Refusal) -> Reply {
    let mut reply = json_reply(refusal.status(), &Value::Null, Err(refusal.error().with_remedy(None).into()));
    reply.headers_mut().extend(refusal.header().map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}

fn json_reply(status: StatusCode, id: &Value, response: Response) -> Reply {
    reply(status, "application/json", jsonrpc::reply(id, response).to_string())
}

fn reply(status: StatusCode, content_type: &'static str, body: String) -> Reply {
    let mut reply = Reply::new(body.into());
    *reply.status_mut() = status;
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    reply
}
