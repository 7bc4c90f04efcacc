//! The calls that are futures. A host spawns them on any thread, so each must stay `Send`.

use std::time::Duration;

use ptyfence::{
    AsyncManager, DialogId, Event, ExitStatus, Fence, Input, Interrupted, Receipt, Result, SessionHandle,
    SessionManager, Size, Snapshot, StageReceipt, Submission, Subscription, Ticket, TurnId, TurnOutcome, Unproven,
    WriteTicket,
};

fn gives<T>(_: impl Future<Output = Result<T>> + Send) {}

/// For the futures that borrow neither the manager nor the handle.
fn spawn<T>(_: impl Future<Output = Result<T>> + Send + 'static) {}

fn lifecycle(manager: &SessionManager, handle: &SessionHandle) {
    let calls: AsyncManager = manager.to_async();
    let _: &SessionManager = calls.manager();
    gives::<SessionHandle>(calls.restart(handle));
    gives::<ExitStatus>(calls.stop(handle));
    gives::<ExitStatus>(calls.remove(handle));
    gives::<()>(calls.shutdown());
}

fn submit(calls: &AsyncManager, handle: &SessionHandle, text: impl Into<Submission> + Copy + 'static) {
    spawn::<Receipt>(calls.submit_guarded(handle, text));
    spawn::<Unproven>(calls.send_unproven(handle, text));
    spawn::<StageReceipt>(calls.stage(handle, text));
}

fn submit_borrowed(calls: &AsyncManager, handle: &SessionHandle, text: &str, staged: &StageReceipt) {
    gives::<Receipt>(calls.submit_guarded::<&str>(handle, text));
    gives::<Unproven>(calls.send_unproven::<&str>(handle, text));
    gives::<StageReceipt>(calls.stage::<&str>(handle, text));
    gives::<Receipt>(calls.submit_staged(handle, staged));
    gives::<()>(calls.cancel_staged(handle, staged));
}

fn write(calls: &AsyncManager, handle: &SessionHandle, input: impl Into<Input> + Send, size: Size) {
    gives::<()>(calls.write(handle, input));
    gives::<()>(calls.resize(handle, size));
}

fn control(calls: &AsyncManager, handle: &SessionHandle, turn: TurnId, dialog: DialogId, label: &str, fence: Fence) {
    gives::<Interrupted>(calls.interrupt(handle));
    gives::<Interrupted>(calls.interrupt_turn(handle, turn));
    gives::<()>(calls.answer_dialog(handle, dialog, label));
    gives::<()>(calls.clear_composer(handle, fence));
}

fn observe(calls: &AsyncManager, handle: &SessionHandle, turn: TurnId, time: Duration) {
    gives::<Snapshot>(calls.snapshot(handle));
    gives::<Snapshot>(calls.wait_ready(handle, time));
    gives::<TurnOutcome>(calls.wait_turn(handle, turn, time));
}

fn wait(events: &mut Subscription, ticket: &Ticket, write: WriteTicket) {
    gives::<Event>(events.recv_async());
    gives::<Receipt>(ticket.wait_async());
    spawn::<()>(write.wait_async());
}
