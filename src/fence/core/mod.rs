mod control;
mod input;
mod tracking;

use super::Core;
