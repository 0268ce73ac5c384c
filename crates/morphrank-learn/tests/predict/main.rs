//! Flow graphs, and the models that predict relations from them.

mod graphs;
mod models;
mod reference;
