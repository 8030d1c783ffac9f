#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <string>
#include <vector>

#include "sources/kafka/driver.hpp"
#include "support/error.hpp"

namespace rh::kafka {

template <auto destroy>
struct Destroyer {
    template <class Object>
    void operator()(Object* object) const {
        destroy(object);
    }
};
/// An object of librdkafka, with the function that ends it.
template <class Object, auto destroy>
using Owned = std::unique_ptr<Object, Destroyer<destroy>>;

using ClientConf = Owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;

/// The room for a message from librdkafka.
constexpr std::size_t complaint_size = 512;

/// Keeps the values of secret options out of librdkafka's messages.
class Secrets {
public:
    explicit Secrets(const SourceSettings& config);
    [[nodiscard]] std::string hidden_in(std::string text) const;

private:
    std::vector<std::string> secrets_;
};

/// Our defaults, then the user's `options`, then what the source depends on. The group is not among them.
ClientConf client_conf(const SourceSettings& config, Problems& problems);

}  // namespace rh::kafka
