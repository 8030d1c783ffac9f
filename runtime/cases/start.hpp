#pragma once

#include "apply/session.hpp"
#include "cases/rig.hpp"

namespace rh::cases {

/// The pipeline of a case, on its sandboxes and with a load of the exits that is its own.
struct Pipeline {
    Pipeline(const Config& config, Sandboxes& sandboxes, const LinkedExits& linked, Witness& witness);

    /// Creates the tables of a map, and of its exits.
    std::unique_ptr<Session> open(const MapConfig& map);

    SandboxDrivers drivers;
    Runtime runtime;
    Report report;
};

/// A pipeline for the work that comes before a case, of which the case's own exits and witness see nothing.
struct Rehearsal {
    Rehearsal(const Config& config, Sandboxes& sandboxes, const LinkedExits& linked)
        : pipeline(config, sandboxes, linked, witness) {}

    std::unique_ptr<Session> open(const MapConfig& map) { return pipeline.open(map); }

    Witness witness;
    Pipeline pipeline;
};

/// Runs the case's `setup`, which can use the tables that the pipeline creates as well as create them itself.
void run_setup(const Case& test, Sandboxes& sandboxes, const LinkedExits& linked);

/// Fills the tables with `given`, and with the rows that the case's updates and deletes count on.
void fill_tables(const Case& test, Sandboxes& sandboxes, const LinkedExits& linked);

}  // namespace rh::cases
