//! How far a runtime has come to its end.

use crate::{Delivery, Error, ExitStatus};

const EXITED: Error = Error::Exited { delivery: Delivery::NotWritten };

/// Each error is what new calls are told.
#[derive(Default)]
enum Stage {
    #[default]
    Running,
    /// A submission is still being brought to a true outcome, for which keys may be written.
    WindingDown(Error),
    /// Nothing more is written, and the driver is ending the program.
    Ending(Error),
    /// The program is reaped, or has been left to its holder.
    Gone(Error),
}

#[derive(Default)]
pub struct Life {
    stage: Stage,
    /// Whether the manager is shutting down.
    is_closing: bool,
    /// Whether a one-shot program has had its end of file.
    is_input_closed: bool,
    exit: Option<ExitStatus>,
}

impl Life {
    /// What calls are told because the runtime is ending or has ended.
    pub fn refusal(&self) -> Option<Error> {
        match &self.stage {
            Stage::Running => None,
            Stage::Gone(_) if self.exit.is_some() && !self.is_closing => Some(EXITED),
            Stage::WindingDown(reason) | Stage::Ending(reason) | Stage::Gone(reason) => Some(reason.clone()),
        }
    }

    pub fn takes_calls(&self) -> bool {
        matches!(self.stage, Stage::Running)
    }

    pub fn may_be_written_to(&self) -> bool {
        matches!(self.stage, Stage::Running | Stage::WindingDown(_))
    }

    pub fn is_winding_down(&self) -> bool {
        matches!(self.stage, Stage::WindingDown(_))
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.stage, Stage::Gone(_))
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing
    }

    pub fn is_input_closed(&self) -> bool {
        self.is_input_closed
    }

    pub fn note_input_closed(&mut self) {
        self.is_input_closed = true;
    }

    pub fn exit(&self) -> Option<ExitStatus> {
        self.exit
    }

    /// Says whether the runtime was running until now.
    pub fn wind_down(&mut self, reason: &Error) -> bool {
        self.is_closing |= matches!(reason, Error::Closing { .. });
        let was_running = self.takes_calls();
        if was_running {
            self.stage = Stage::WindingDown(reason.clone());
        }
        was_running
    }

    /// Says whether the driver has yet to be told to end the program.
    pub fn stop_writing(&mut self) -> bool {
        let was_writing = self.may_be_written_to();
        if was_writing {
            self.stage = Stage::Ending(self.reason());
        }
        was_writing
    }

    /// Gives what pending calls are told, or `None` if the exit was known already.
    pub fn note_exit(&mut self, exit: ExitStatus) -> Option<Error> {
        let is_news = self.exit.is_none();
        self.exit.get_or_insert(exit);
        is_news.then(|| self.reason())
    }

    pub fn note_gone(&mut self) {
        self.stage = Stage::Gone(self.reason());
    }

    fn reason(&self) -> Error {
        match &self.stage {
            Stage::Running => EXITED,
            Stage::WindingDown(reason) | Stage::Ending(reason) | Stage::Gone(reason) => reason.clone(),
        }
    }
}
