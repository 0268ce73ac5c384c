//! Talks to a fork server from the engine's end.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use morphrank_runtime::SLOT_VARIABLE;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process_group};

use super::deadlock::has_deadlocked_child;
use super::family::{extended, first_child};
use crate::Result;
use crate::error::IoContext;
use crate::process::unix::exit_of;
use crate::process::{Exit, LONGEST_START, Ran, SharedSlot, Shortener, check_interrupt};

/// The pauses between looks at a slow cell double from the first to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(50), Duration::from_millis(400));

/// Dropping it ends the server and all that it started.
pub(crate) struct Server {
    process: Child,
    socket: UnixStream,
    pipe: PipeReader,
    /// This is the end of what the last child wrote, to either stream.
    output: Vec<u8>,
    output_limit: usize,
    shorten: Option<Shortener>,
    /// The output's last line, which has not ended yet, starts here.
    line_start: usize,
    folder: Option<u64>,
    is_nested: bool,
}

impl Server {
    /// Gives `None` if the program ended, or ran on, without greeting the engine.
    pub fn start(
        mut command: Command,
        slot: &SharedSlot,
        output_limit: usize,
    ) -> Result<Option<Self>> {
        let action = format!("start {}", command.get_program().display());
        let (socket, their_socket) = UnixStream::pair().cannot(&action)?;
        let (pipe, their_pipe) = io::pipe().cannot(&action)?;
        rustix::fs::fcntl_setfl(&pipe, OFlags::NONBLOCK).cannot(&action)?;
        slot.is_spawned.store(0, Relaxed);
        slot.has_threads.store(0, Relaxed);
        morphrank_runtime::fix_addresses();
        let process = command
            .env(SLOT_VARIABLE, slot.path())
            .stdin(OwnedFd::from(their_socket))
            .stdout(their_pipe.try_clone().cannot(&action)?)
            .stderr(their_pipe)
            // Ctrl-C is for the engine alone: a cell that it ended would look like a kill.
            .process_group(0)
            .spawn()
            .cannot(&action)?;
        let folder = command.get_current_dir().and_then(inode);
        drop(command);
        let mut server = Self {
            process,
            socket,
            pipe,
            output: Vec::new(),
            output_limit,
            shorten: None,
            line_start: 0,
            folder,
            is_nested: false,
        };
        let deadline = Instant::now() + LONGEST_START;
        let greeted = server.await_reply(|| Instant::now() < deadline);
        if !matches!(greeted, Ok(true)) {
            // It is not listening, so closing the socket would not end it.
            let _ = kill_process_group(Pid::from_child(&server.process), Signal::KILL);
        }
        Ok(greeted?.then_some(server))
    }

    /// It is for a server that runs one child, and keeps all its output.
    pub fn shortening(mut self, shorten: Option<Shortener>) -> Self {
        self.shorten = shorten;
        self
    }

    /// A nested server leaves the forking of cells to its only child.
    pub fn nested(mut self, is_nested: bool) -> Self {
        self.is_nested = is_nested;
        self
    }

    /// Tells whether its working folder is still the one at this path.
    pub fn is_in(&self, folder: &Path) -> bool {
        self.folder == inode(folder)
    }

    /// Tells whether it is still in the folder that it started in.
    pub fn has_kept_its_folder(&self) -> bool {
        self.is_in(format!("/proc/{}/cwd", self.process.id()).as_ref())
    }

    /// Runs one child, on the request that is in the slot.
    pub fn run(&mut self, slot: &SharedSlot, ends_deadlocks: bool) -> Result<Ran> {
        let started = Instant::now();
        self.output.clear();
        slot.out_of_time.store(0, Relaxed);
        slot.controls().restarts.store(0, Relaxed);
        let limit = Duration::from_millis(slot.wall_millis_limit.load(Relaxed));
        let (server, mut next_look, mut is_deadlocked) = (self.process.id(), PAUSES.0, false);
        let is_nested = self.is_nested;
        let watch = || {
            if !is_deadlocked && started.elapsed() >= next_look {
                let server = is_nested
                    .then(|| first_child(server))
                    .flatten()
                    .unwrap_or(server);
                is_deadlocked = ends_deadlocks && has_deadlocked_child(server);
                let millis = match is_deadlocked {
                    true => 1,
                    false => extended(limit, server, true).as_millis() as u64,
                };
                slot.wall_millis_limit.store(millis, Relaxed);
                next_look = started.elapsed() + next_look.min(PAUSES.1);
            }
            true
        };
        let replied = self.socket.write_all(&[1]).is_ok() && self.await_reply(watch)?;
        let status = ExitStatus::from_raw(slot.wait_status.load(Relaxed) as i32);
        let exit = match exit_of(status) {
            _ if !replied => Exit::ServerLost,
            _ if is_deadlocked => Exit::Deadlocked,
            _ if slot.out_of_time.load(Relaxed) != 0 => Exit::OutOfTime,
            exit => exit,
        };
        let output = String::from_utf8_lossy(&self.output).into_owned();
        Ok((exit, output, started.elapsed()))
    }

    /// Ends a server that is not listening, or has gone, with its process group. Tells how it ended.
    pub fn end(mut self) -> Result<Exit> {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        Ok(
            match exit_of(self.process.wait().cannot("wait for a process")?) {
                Exit::Signal(libc::SIGALRM) => Exit::OutOfTime,
                exit => exit,
            },
        )
    }

    fn await_reply(&mut self, mut goes_on: impl FnMut() -> bool) -> Result<bool> {
        // Most cells end at once and write little. Waking for each of their writes would cost more
        // than the cell, so the pipe is watched only after a first short wait.
        let (mut watched, mut millis) = (1, 2);
        while goes_on() {
            check_interrupt()?;
            let mut fds = [
                PollFd::new(&self.socket, PollFlags::IN),
                PollFd::new(&self.pipe, PollFlags::IN),
            ];
            let wait = Timespec {
                tv_sec: 0,
                tv_nsec: millis * 1_000_000,
            };
            match poll(&mut fds[..watched], Some(&wait)) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error).cannot("wait for a process"),
            }
            let replied = !fds[0].revents().is_empty();
            self.read_output()?;
            if replied {
                return Ok(self.socket.read_exact(&mut [0]).is_ok());
            }
            (watched, millis) = (2, 50);
        }
        Ok(false)
    }

    fn read_output(&mut self) -> Result<()> {
        let known = self.output.len();
        // The bound is above what a pipe holds. A flood must not keep us from the socket.
        match (&mut self.pipe).take(2 << 20).read_to_end(&mut self.output) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                return Err(error).cannot("read a process's output");
            }
            _ => {}
        }
        if let Some(shorten) = self
            .shorten
            .filter(|_| self.output[known..].contains(&b'\n'))
        {
            let lines = self.output.split_off(self.line_start);
            for line in lines.split_inclusive(|&it| it == b'\n') {
                let has_ended = line.ends_with(b"\n");
                let shorter = has_ended.then(|| shorten(line)).flatten();
                self.output.extend(shorter.as_deref().unwrap_or(line));
                self.line_start = if has_ended {
                    self.output.len()
                } else {
                    self.line_start
                };
            }
        }
        self.output
            .drain(..self.output.len().saturating_sub(self.output_limit));
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.process.wait();
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|it| it.ino())
}
