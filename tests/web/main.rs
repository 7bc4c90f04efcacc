//! The table of errors in `docs/embedding.md` agrees with the web example, and leaves no error out.
//!
//! The example's other tests need a browser: run `tests/web/test`.

#[path = "../../examples/web/status.rs"]
mod status;

use regex::Regex;

/// Each variant of `Error`, read from its definition, since a program cannot list them.
fn variants() -> Vec<&'static str> {
    let (_, definition) = include_str!("../../src/error.rs").split_once("pub enum Error {").unwrap();
    let (definition, _) = definition.split_once("\n}").unwrap();
    let variant = Regex::new(r"(?m)^    ([A-Z]\w+)").unwrap();
    let mut variants: Vec<_> = variant.captures_iter(definition).map(|found| found.extract::<1>().1[0]).collect();
    variants.sort();
    assert!(variants.contains(&"Preempted"));
    variants
}

#[test]
fn the_example_maps_every_error_once() {
    let mut mapped: Vec<_> = status::STATUSES.iter().flat_map(|(_, codes)| codes.iter().copied()).collect();
    mapped.sort();
    assert_eq!(mapped, variants());
}

#[test]
fn the_manual_has_the_examples_mapping() {
    let row = Regex::new(r"(?m)^\| (\d{3}) \| (\d{4}) \| (.*) \|$").unwrap();
    let mut documented = Vec::new();
    for found in row.captures_iter(include_str!("../../docs/embedding.md")) {
        let (_, [http, close, codes]) = found.extract();
        let codes = codes.split(", ").map(|code| code.trim_matches('`'));
        documented.extend(codes.map(|code| (code, http.parse().unwrap(), close.parse().unwrap())));
    }
    documented.sort();
    let mapping = |code| (code, status::http_status(code), status::close_code(code));
    assert_eq!(documented, variants().into_iter().map(mapping).collect::<Vec<_>>());
}

#[test]
fn a_host_can_build_every_error_with_each_delivery_that_it_can_have() {
    use ptyfence::{Delivery, testing};
    let mut codes: Vec<_> = testing::errors().iter().map(ptyfence::Error::code).collect();
    codes.sort();
    assert_eq!(codes, variants());
    let stranded = testing::error("Preempted", Delivery::Stranded).unwrap();
    assert_eq!((stranded.code(), stranded.delivery()), ("Preempted", Delivery::Stranded));
    assert_eq!(testing::error("KeyInDoubt", Delivery::Unknown).unwrap().code(), "KeyInDoubt");
    for (code, delivery) in
        [("TooLarge", Delivery::Stranded), ("KeyInDoubt", Delivery::NotWritten), ("Nope", Delivery::Unknown)]
    {
        assert_eq!(testing::error(code, delivery).unwrap_err().code(), "InvalidInput");
    }
}
