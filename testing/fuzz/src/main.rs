//! libFuzzer has the `main`, and the library its targets.
#![no_main]

use fuzz as _;
