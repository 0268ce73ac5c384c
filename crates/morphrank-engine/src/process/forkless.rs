//! Stands in for the fork server on the systems that have none.

use std::path::Path;
use std::process::Command;

use super::{Exit, Ran, SharedSlot, Shortener};
use crate::Result;

pub(crate) struct Server(std::convert::Infallible);

impl Server {
    pub fn start(_: Command, _: &SharedSlot, _output_limit: usize) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn is_in(&self, _: &Path) -> bool {
        match self.0 {}
    }

    pub fn shortening(self, _: Option<Shortener>) -> Self {
        self
    }

    pub fn nested(self, _: bool) -> Self {
        self
    }

    pub fn has_kept_its_folder(&self) -> bool {
        match self.0 {}
    }

    pub fn end(self) -> Result<Exit> {
        match self.0 {}
    }

    pub fn run(&mut self, _: &SharedSlot, _: bool) -> Result<Ran> {
        match self.0 {}
    }
}
