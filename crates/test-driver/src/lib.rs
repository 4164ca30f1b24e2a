//! An OpenCL layer for tests.
