mod cleanup;
mod control;
mod input;
mod queue;
mod tracking;

use super::Core;
