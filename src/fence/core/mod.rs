mod cleanup;
mod control;
mod input;
mod queue;
mod submission;
mod tracking;

use super::Core;
