#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "exit/adapters.hpp"
#include "exit/binding.hpp"
#include "exit/classic_image.hpp"
#include "exit/crash.hpp"
#include "exit/fingerprint.hpp"
#include "exit/journal_header.hpp"
#include "support/text.hpp"

namespace rh::exits {
namespace {

constexpr char blank_code[] = "       ";

/// These mappings know what they write only once they have met the target's row.
bool hides_final(MappingKind mapping) {
    return mapping != MappingKind::Standard && mapping != MappingKind::Audit;
}

class ClassicExit final : public LocalExit, OldFinalSource {
public:
    ClassicExit(const ExitConfig& config, rh_classic_exit* function, const ExitSetup& setup, ClassicLayouts layouts)
        : config_(config),
          function_(function),
          hides_final_(hides_final(setup.entry.mapping)),
          binding_(config, setup),
          layouts_(std::move(layouts)),
          none_absent_(layouts_.source.members.size() + 1) {
        binding_.finish_setup();
        frame_.classic = this;
    }

    [[nodiscard]] PointSet points() const override { return config_.points != 0 ? config_.points : all_points; }

    Verdict call(Call& call) override {
        if (is_running_) fail_misuse("a classic exit cannot run a map that calls it again");
        const bool before = is_before(call.point);
        const OpenFrame frame(frame_, call, before);
        shows_final_ = !(before && hides_final_);
        has_old_final_ = false;
        invoke(*frame);
        const Verdict verdict = verdict_of_code();
        if (before && !call.final.empty()) take_back(final_, call.final, call);
        if (before && has_old_final_) take_back(old_final_, call.old_final, call);
        return verdict;
    }

private:
    /// Every image is copied afresh for every call, so that nothing the exit did to one can reach the next.
    void invoke(Frame& frame) {
        const Call& call = frame.pipeline_call();
        rh_journal_header before_header;
        rh_journal_header after_header;
        fill_headers(before_header, after_header, *call.change, &frame);
        const std::int32_t before_count = show_source(before_, Side::Before, before_header, call);
        const std::int32_t after_count = show_source(after_, Side::After, after_header, call);
        const bool is_delete = call.change->operation == Operation::Delete;
        final_.fill_like(is_delete ? before_ : after_, is_delete ? call.change->before : call.change->after,
                         *call.target, shows_final_ ? call.final : MutableRow(), call.pass);
        const bool is_row = is_about_a_row(call.change->operation);
        std::memcpy(return_code_.data(), blank_code, sizeof blank_code);

        is_running_ = true;
        try {
            const InExit inside(binding_.label(), call);
            function_(return_code_.data(), binding_.name, frame.point, before_.data(), after_.data(), before_count,
                      after_count, before_.indicators(), after_.indicators(), &before_header, &after_header,
                      is_row ? static_cast<std::int32_t>(layouts_.final.size) : 0, final_.data(),
                      is_row ? layouts_.final.indicator_count : 0, final_.indicators(), binding_.source_id);
        } catch (...) {
            end_call(frame);
            fail_with_current_exception();
        }
        end_call(frame);
    }

    /// Every guard is looked at, however the call ended, so that a later change is not blamed for this one.
    [[gnu::always_inline]] void end_call(const Frame& frame) {
        is_running_ = false;
        bool overran = before_.mend_overrun();
        overran |= after_.mend_overrun();
        overran |= final_.mend_overrun();
        overran |= has_old_final_ && old_final_.mend_overrun();
        frame.throw_failure();
        if (!overran) return;
        fail(Fault::Row, code::crash, "the exit wrote past the end of an image or of its null indicators",
             "mend the exit; `rowhook header` prints the structs that it is given");
    }

    /// Returns the count of indicators.
    [[gnu::always_inline]] std::int32_t show_source(ClassicImage& image, Side side, rh_journal_header& header,
                                                    const Call& call) {
        const Change& change = *call.change;
        const bool exists = has_image(change.operation, side);
        const Row row = side == Side::Before ? change.before : change.after;
        const Member* unshown = image.fill_read_only(*change.table, exists ? row : Row(), call.pass);
        if (exists && unshown != nullptr && !config_.partial_images) refuse_partial(*unshown, side);
        header.absent = exists ? image.absent() : none_absent_.data();
        return exists ? layouts_.source.indicator_count : 0;
    }

    [[noreturn]] static void refuse_partial(const Member& member, Side side) {
        fail(Fault::Row, code::absent,
             fmt::format("the {} image has no value for the column {}, which a classic exit cannot be told",
                         side == Side::Before ? "before" : "after", member.column.name),
             "have the source send full before images (REPLICA IDENTITY FULL, binlog_row_image=FULL), or set "
             "`partial_images: true` on the exit");
    }

    [[nodiscard]] Verdict verdict_of_code() const {
        if (std::memcmp(return_code_.data(), blank_code, sizeof blank_code) == 0) return Verdict::Ok;
        std::string_view id(return_code_.data(), ::strnlen(return_code_.data(), RH_RETURN_CODE_LENGTH));
        id.remove_prefix(std::min(id.find_first_not_of(' '), id.size()));
        id = id.substr(0, id.find_last_not_of(' ') + 1);
        if (id.empty()) return Verdict::Ok;
        if (id == RH_SKIP) return Verdict::Skip;
        if (id == RH_HANDLED) return Verdict::Handled;
        fail(Fault::Row, printable(id), "the exit failed the change");
    }

    void take_back(ClassicImage& image, MutableRow row, const Call& call) const {
        if (image.is_untouched()) return;
        if (shows_final_) return image.write_back(*call.target, row, *call.arena);
        if (const Member* member = image.first_changed()) {
            fail_misuse(fmt::format("the exit set the column {}, but under this mapping the final image of a classic "
                                    "before call holds only defaults and cannot be written",
                                    member->column.name),
                        "use a native exit, or the mapping `standard`");
        }
    }

    void* old_final_image(const Call& call, std::uint8_t** indicators) override {
        if (call.change->operation != Operation::Update) return nullptr;
        if (!has_old_final_) old_final_.fill(*call.target, shows_final_ ? call.old_final : MutableRow(), call.pass);
        has_old_final_ = true;
        if (indicators != nullptr) *indicators = old_final_.indicators();
        return old_final_.data();
    }

    const ExitConfig& config_;
    rh_classic_exit* function_;
    bool hides_final_;
    Binding binding_;
    Frame frame_{binding_};
    ClassicLayouts layouts_;
    ClassicImage before_{layouts_.source};
    ClassicImage after_{layouts_.source};
    ClassicImage final_{layouts_.final};
    ClassicImage old_final_{layouts_.final};
    std::vector<std::uint8_t> none_absent_;
    std::array<char, 512> return_code_ = {};  ///< With room for a whole message that is copied in by mistake.
    bool is_running_ = false;
    bool shows_final_ = true;
    bool has_old_final_ = false;
};

class ClassicLibrary final : public ExitLibrary {
public:
    ClassicLibrary(const ExitConfig& config, rh_classic_exit* function, std::unique_ptr<SharedLibrary> library)
        : config_(config), function_(function), library_(std::move(library)) {}

    std::unique_ptr<Exit> create(const ExitSetup& setup) override {
        if (!setup.classic) {
            fail_usage(
                config_.place,
                fmt::format("the classic exit {} needs a `schema` on the table {}", config_.name, setup.entry.source),
                "add one; `rowhook init` writes table definitions from a file of changes");
        }
        ClassicLayouts layouts = lay_out(*setup.classic, setup.entry, &config_);
        if (library_) check_fingerprint(*library_, config_, layouts);
        return std::make_unique<ClassicExit>(config_, function_, setup, std::move(layouts));
    }

private:
    const ExitConfig& config_;
    rh_classic_exit* function_;
    std::unique_ptr<SharedLibrary> library_;
};

}  // namespace

std::unique_ptr<ExitLibrary> adapt_classic(const ExitConfig& config, rh_classic_exit* function,
                                           std::unique_ptr<SharedLibrary> library) {
    return std::make_unique<ClassicLibrary>(config, function, std::move(library));
}

}  // namespace rh::exits
