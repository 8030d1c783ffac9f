#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "exit_host/loader/adapters.hpp"
#include "exit_host/loader/crash.hpp"
#include "exit_host/native/exit_setup_view.hpp"
#include "support/text.hpp"

namespace rh::exits {
namespace {

using PointFunctions = std::array<rh_point_function*, native_point_count + 1>;

PointFunctions functions_of(const rh_exit& exit) {
    return {nullptr,
            exit.before_clear,
            exit.after_clear,
            exit.before_insert,
            exit.after_insert,
            exit.before_update,
            exit.after_update,
            exit.before_delete,
            exit.after_delete,
            exit.before_refresh,
            exit.after_refresh,
            exit.on_transaction_begin,
            exit.on_transaction_end,
            exit.before_commit};
}

PointSet implemented_points(const rh_exit& exit) {
    const PointFunctions functions = functions_of(exit);
    PointSet points = exit.on_set_aside != nullptr ? bit_of(Point::SetAside) : 0;
    for (int code = 1; code <= native_point_count; ++code) {
        if (functions[code] != nullptr) points |= bit_of(Point{code});
    }
    return points;
}

std::string names_of(PointSet points) {
    std::vector<std::string> names;
    for (int code = 1; code <= point_count; ++code) {
        if ((points & bit_of(Point{code})) != 0) names.emplace_back(name_of(Point{code}));
    }
    return names.empty() ? "none" : join(names);
}

[[noreturn]] void refuse_result(std::int32_t result) {
    if (result == RH_RESULT_FAIL) fail_misuse("the exit failed the change with no message ID", "return rh_fail(...)");
    fail_misuse(fmt::format("the exit returned {}, which is none of the RH_RESULT_ values", result));
}

class NativeExit final : public Exit {
public:
    NativeExit(const ExitConfig& config, const rh_exit& descriptor, const ExitSetup& setup)
        : descriptor_(descriptor),
          functions_(functions_of(descriptor)),
          binding_(config, setup, descriptor.abi_revision) {}

    ~NativeExit() override {
        if (self_ != nullptr) tell(descriptor_.destroy, "in its destructor");
    }

    /// Apart from the constructor, so that an instance which then refuses is still destroyed.
    void create(const ExitConfig& config, std::optional<void*>& shared) {
        try {
            guarded("in its constructor", [&] {
                if (!shared && descriptor_.create_shared != nullptr) shared = descriptor_.create_shared();
                binding_.shared = shared.value_or(nullptr);
                if (descriptor_.create != nullptr) self_ = descriptor_.create(&binding_);
            });
        } catch (const Error& error) {
            binding_.refuse(error.failure().cause);
        }
        binding_.finish_setup();
        traits_ = binding_.declared();
        traits_.points =
            implemented_points(descriptor_) & ((config.points != 0 ? config.points : all_points) | ~all_points);
        traits_.settles_conflicts = descriptor_.on_conflict != nullptr;
        traits_.hears_commits = descriptor_.on_commit != nullptr;
        traits_.hears_rollbacks = descriptor_.on_rollback != nullptr;
        traits_.shares_state = shared.has_value();
        traits_.sees_upcoming = descriptor_.on_upcoming != nullptr;
        traits_.takes_messages = descriptor_.on_committed != nullptr;
    }

    Verdict call(Call& call) override {
        rh_point_function* function = functions_[static_cast<std::size_t>(call.point)];
        if (function == nullptr) return call.point == Point::SetAside ? tell_of_set_aside(call) : Verdict::Ok;
        const OpenFrame frame(frame_.first_free(), call, is_before(call.point));
        return judge(*frame, [&] { return function(self_, &*frame); });
    }

    void on_upcoming(std::span<Call> calls) override {
        if (!traits_.sees_upcoming || calls.empty()) return;
        const OpenFrame frame(frame_.first_free(), calls.front(), false);
        frame->begin_upcoming(calls);
        guarded("in on_upcoming", [&] { descriptor_.on_upcoming(self_, &*frame, calls.size()); });
        frame->finish();
    }

    Verdict on_conflict(Call& call, ConflictKind kind, Row current) override {
        if (!traits_.settles_conflicts) return Verdict::Ok;
        const OpenFrame frame(frame_.first_free(), call, true);
        frame->show_current(current);
        return judge(*frame, [&] { return descriptor_.on_conflict(self_, &*frame, static_cast<std::int32_t>(kind)); });
    }

    void on_commit() noexcept override { tell(descriptor_.on_commit, "in on_commit"); }
    void on_rollback() noexcept override { tell(descriptor_.on_rollback, "in on_rollback"); }
    void on_committed(std::string_view message) noexcept override {
        tell(descriptor_.on_committed, "in on_committed", message.data(), message.size());
    }

    void on_schema_change(const SchemaChange& change) noexcept override {
        static_assert(static_cast<int>(SchemaChange::Kind::PartitionRemoved) == RH_PARTITION_REMOVED);
        const rh_schema_change view = {sizeof view, static_cast<std::int32_t>(change.kind), change.name.c_str(),
                                       change.former.c_str()};
        tell(descriptor_.on_schema_change, "in on_schema_change", &view);
    }

private:
    Verdict tell_of_set_aside(Call& call) {
        static_assert(static_cast<int>(Fate::Waiting) == RH_WAITING &&
                      static_cast<int>(Point::SetAside) == RH_SET_ASIDE);
        const Occasion& occasion = *call.change->occasion;
        const rh_set_aside why = {sizeof why, static_cast<std::int32_t>(occasion.fate), occasion.code,
                                  occasion.message};
        const OpenFrame frame(frame_.first_free(), call, false);
        return judge(*frame, [&] { return descriptor_.on_set_aside(self_, &*frame, &why); });
    }

    template <class Action>
    Verdict judge(Frame& frame, Action action) {
        std::int32_t result = RH_RESULT_OK;
        try {
            const InExit inside(binding_.label(), frame.pipeline_call());
            result = action();
        } catch (...) {
            frame.finish();
            fail_with_current_exception();
        }
        frame.finish();
        if (result < RH_RESULT_OK || result > RH_RESULT_HANDLED) {
            if (result != RH_RESULT_STOP) refuse_result(result);
            frame.pipeline_call().services->stop();
            return Verdict::Ok;
        }
        static_assert(static_cast<int>(Verdict::Handled) == RH_RESULT_HANDLED);
        return static_cast<Verdict>(result);
    }

    template <class Action>
    void guarded(const char* when, Action action) {
        try {
            const InExit inside(binding_.label(), when);
            action();
        } catch (...) {
            fail_with_current_exception();
        }
    }

    template <class... Arguments>
    void tell(void (*callback)(void*, Arguments...), const char* when, Arguments... arguments) noexcept {
        if (callback == nullptr) return;
        try {
            guarded(when, [&] { callback(self_, arguments...); });
        } catch (const Error& error) {
            log_sink(RH_LOG_ERROR, fmt::format("{}, {}: {}", binding_.label(), when, error.what()));
        }
    }

    const rh_exit& descriptor_;
    PointFunctions functions_;
    ExitSetupView binding_;
    Frame frame_{binding_};
    void* self_ = nullptr;
};

class NativeLibrary final : public ExitLibrary {
public:
    NativeLibrary(const ExitConfig& config, const rh_exit& descriptor, std::unique_ptr<SharedLibrary> library)
        : config_(config), library_(std::move(library)) {
        check_version(descriptor);
        // The descriptor of an older revision is shorter.
        std::memcpy(&descriptor_, &descriptor, std::min<std::size_t>(descriptor.size, sizeof descriptor_));
        check_points(config);
        *config.implemented = implemented_points(descriptor_);
    }

    ~NativeLibrary() override {
        if (!shared_ || descriptor_.destroy_shared == nullptr) return;
        const InExit inside(label_, "in the destructor of its shared state");
        descriptor_.destroy_shared(*shared_);
    }

    std::unique_ptr<Exit> create(const ExitSetup& setup) override {
        const ExitConfig& config = setup.exit != nullptr ? *setup.exit : config_;
        check_points(config);
        auto exit = std::make_unique<NativeExit>(config, descriptor_, setup);
        exit->create(config, shared_);
        return exit;
    }

    [[nodiscard]] bool is_shared() const override { return descriptor_.create_shared != nullptr; }

private:
    void check_version(const rh_exit& descriptor) const {
        if (descriptor.abi_version == RH_ABI_VERSION && descriptor.abi_revision <= RH_ABI_REVISION) return;
        fail_usage(config_.place,
                   fmt::format("{} was built for ABI version {}.{}, and this rowhook has {}.{}",
                               library_ ? library_->path() : config_.name, descriptor.abi_version,
                               descriptor.abi_revision, RH_ABI_VERSION, RH_ABI_REVISION),
                   "rebuild it against this rowhook's headers");
    }

    /// `all` means all that it has.
    void check_points(const ExitConfig& config) const {
        const PointSet implemented = implemented_points(descriptor_);
        const PointSet lacking = config.points & ~implemented;
        if (lacking == 0 || config.points == all_points) return;
        fail_usage(config.place,
                   fmt::format("`points` names {}, which exit {} does not implement", names_of(lacking), config.name),
                   fmt::format("leave `points` out, or choose from those that it has: {}", names_of(implemented)));
    }

    const ExitConfig& config_;
    std::unique_ptr<SharedLibrary> library_;
    rh_exit descriptor_ = {};
    std::string label_ = "exit " + config_.name;
    std::optional<void*> shared_;  ///< Once it has been made.
};

}  // namespace

std::unique_ptr<ExitLibrary> adapt_native(const ExitConfig& config, const rh_exit& descriptor,
                                          std::unique_ptr<SharedLibrary> library) {
    return std::make_unique<NativeLibrary>(config, descriptor, std::move(library));
}

}  // namespace rh::exits
