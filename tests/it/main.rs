//! The tests that go through the command line or the library, as one binary.

mod support;
