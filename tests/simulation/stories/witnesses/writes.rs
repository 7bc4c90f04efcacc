//! What a caller is told when the transport refuses a write.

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
