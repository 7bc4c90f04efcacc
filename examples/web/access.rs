//! Who may use the server. Any site that the user visits, and any other local user, can reach a loopback port.

use std::fmt;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use ptyfence::Digest;

/// The secret of one run of the server.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn random() -> Result<Self, String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| format!("could not make a token: {error}"))?;
        Ok(Self(format!("{:032x}", u128::from_le_bytes(bytes))))
    }

    /// Compares hashes, so that the time taken says nothing of the token.
    fn is(&self, offered: &str) -> bool {
        Digest::of(offered) == Digest::of(&self.0)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn text_of(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// A page cannot set headers on a WebSocket, so there the token comes as a subprotocol.
pub async fn require_token(State(token): State<Token>, request: Request, next: Next) -> Response {
    let bearer = text_of(&request, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
    let protocols = text_of(&request, header::SEC_WEBSOCKET_PROTOCOL).unwrap_or_default();
    if !protocols.split(',').map(str::trim).chain(bearer).any(|offered| token.is(offered)) {
        let message = "the token is missing or wrong; open the address that the server printed";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], message).into_response();
    }
    next.run(request).await
}

/// `Host` shuts out a name that was rebound to loopback, and `Origin` another site's page. Scripts send no `Origin`.
/// The port is free, so that it can be forwarded.
pub async fn require_own_origin(request: Request, next: Next) -> Response {
    let host = text_of(&request, header::HOST).unwrap_or_default();
    let is_loopback = host.parse::<Authority>().is_ok_and(|host| matches!(host.host(), "127.0.0.1" | "localhost"));
    let is_own = request.headers().get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"));
    if !is_loopback || !is_own {
        return (StatusCode::FORBIDDEN, "only this server's own page, on loopback, may use it").into_response();
    }
    next.run(request).await
}
