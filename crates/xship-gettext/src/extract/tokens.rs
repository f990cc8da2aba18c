//! Rust source as a flat list of tokens, so that no depth of nesting can use up the stack.

use std::ops::Range;
use std::sync::Arc;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use xship_base::error::{Error, Result, Source};

pub struct Token {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(PartialEq)]
pub enum Kind {
    Word,
    Mark(char),
    /// A string literal's value.
    Text(String),
    /// Any opening bracket, with the index of the token that closes it.
    Open(usize),
    Close(Delimiter),
    Other,
}

pub fn split(source: &Arc<Source>) -> Result<Vec<Token>> {
    let tokens = source
        .text
        .parse()
        .map(flatten)
        .map_err(|error: proc_macro2::LexError| {
            Error::new("this is not valid Rust, so its messages cannot be found")
                .at(source.at(error.span().byte_range()))
                .help("look for a bracket, string or comment that is not closed")
        });
    // Otherwise the thread would keep a copy of every file that it has read.
    proc_macro2::extra::invalidate_current_thread_spans();
    tokens
}

fn flatten(stream: TokenStream) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut current = stream.into_iter();
    let mut outer = Vec::new();
    loop {
        let Some(tree) = current.next() else {
            let Some((rest, open, close)) = outer.pop() else {
                return tokens;
            };
            let open: usize = open;
            tokens[open].kind = Kind::Open(tokens.len());
            tokens.push(close);
            current = rest;
            continue;
        };
        let mut span = tree.span().byte_range();
        let kind = match tree {
            TokenTree::Ident(_) => Kind::Word,
            TokenTree::Punct(mark) => Kind::Mark(mark.as_char()),
            TokenTree::Literal(literal) => match syn::Lit::new(literal) {
                syn::Lit::Str(text) => Kind::Text(text.value()),
                _ => Kind::Other,
            },
            TokenTree::Group(group) => {
                span = group.span_open().byte_range();
                let close = Token {
                    kind: Kind::Close(group.delimiter()),
                    span: group.span_close().byte_range(),
                };
                let inner = group.stream();
                // A stream that is still shared would be copied.
                drop(group);
                outer.push((
                    std::mem::replace(&mut current, inner.into_iter()),
                    tokens.len(),
                    close,
                ));
                Kind::Other
            }
        };
        tokens.push(Token { kind, span });
    }
}
