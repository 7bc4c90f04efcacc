//! Writes that the transport refuses, or after which the driver is held up.

use std::io::ErrorKind;

use super::*;

#[test]
fn a_lost_connection_is_offline_before_the_holder_is_known_to_be() {
    for (kind, outcome) in [(ErrorKind::NotConnected, "Offline"), (ErrorKind::Other, "Io")] {
        let mut scene = showing(idle(""));
        scene.next_write_error = Some(kind);
        let op = scene.write("a");
        assert_eq!((scene.result(op).1.as_str(), scene.sent.as_str()), (outcome, ""));
    }
}

#[test]
fn a_prompt_that_is_recorded_before_the_driver_reads_the_clock_is_still_the_turns() {
    let enters: [Act; 2] = [|scene| scene.ask("go", working("go", "")), |scene| scene.press("\r")];
    for enter in enters {
        let mut scene = Scene::new(FILE);
        scene.write_lag = 50;
        enter(&mut scene);
        let row = scene.record("go");
        scene.answer(row, "hi", RecordedEnd::Finished);
        assert_eq!(scene.end(), r#"0: Finished by Transcript with "hi""#);
    }
}
