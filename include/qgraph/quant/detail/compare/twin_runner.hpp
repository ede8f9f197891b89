#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "qgraph/core/samples.hpp"
#include "qgraph/quant/compare_options.hpp"
#include "qgraph/quant/detail/compare/layer_pairs.hpp"
#include "qgraph/quant/detail/compare/output_error.hpp"
#include "qgraph/runtime/basic_interpreter.hpp"

// Running a model beside its reference.
namespace qgraph::detail::comparing {

// What all threads of a comparison share.
struct Twins {
  const Model& reference;
  const Model& model;
  const Samples& samples;
  const CompareOptions& options;
  const KernelSet& kernels;
  std::vector<std::size_t> inputs = match_ports(reference, model, true);
  std::vector<std::size_t> outputs = match_ports(reference, model, false);
  std::vector<LayerPair> pairs{};
  std::vector<StepFit> fits{};  // By pair. Without channels unless it is, or may be, rescaled.
  std::size_t labelled_output = 0;
};

// Sums over any number of samples.
struct TwinSums {
  std::vector<ErrorSums> own;  // By pair.
  std::vector<ErrorSums> accumulated;
  std::vector<OutputSums> outputs;
};

// One thread's two interpreters.
//
// The reference runs twice. In the guided run each of its results is measured and then replaced by the model's, so
// that the next error is that of one layer alone. The plain run gives the accumulated error.
class TwinRunner {
 public:
  explicit TwinRunner(const Twins& twins)
      : twins_{twins},
        reference_{prepare(twins.reference, "the reference", &TwinRunner::see_reference)},
        model_{prepare(twins.model, "the compared model", &TwinRunner::see_model)},
        kept_(twins.pairs.size()),
        pairs_of_reference_(twins.reference.main().tensor_id_limit()),
        pair_of_model_(twins.model.main().tensor_id_limit()) {
    for (std::size_t pair = 0; pair < twins.pairs.size(); ++pair) {
      pairs_of_reference_[twins.pairs[pair].reference.index()].push_back(pair);
      pair_of_model_[twins.pairs[pair].tensor.index()] = pair;
    }
  }

  TwinRunner(const TwinRunner&) = delete;
  TwinRunner& operator=(const TwinRunner&) = delete;
  ~TwinRunner() = default;

  // Runs the model and the guided reference. The other functions then refer to this sample.
  void start(std::size_t sample) {
    sample_ = sample;
    load_inputs();
    run(model_, model_inputs_, "the compared model");
    sums_.own.assign(kept_.size(), {});
    sums_.accumulated.assign(kept_.size(), {});
    if (!kept_.empty()) run_reference(Pass::guided);
  }

  // The fit of a pair's steps, with this sample added.
  [[nodiscard]] const StepFit& fit(std::size_t pair) const { return kept_[pair].fit; }

  // Runs the plain reference.
  const TwinSums& finish() {
    run_reference(Pass::plain);
    exact_outputs_.clear();
    sums_.outputs.clear();
    for (std::size_t at = 0; at < twins_.outputs.size(); ++at) {
      const OutputValues& exact = exact_outputs_.emplace_back(reference_.output_value(static_cast<int>(at)));
      const OutputValues given{model_.output_value(static_cast<int>(twins_.outputs[at]))};
      OutputSums& sums = sums_.outputs.emplace_back(output_error(exact, given));
      if (twins_.options.labels && at == twins_.labelled_output) judge(exact, given, sums);
    }
    return sums_;
  }

  // After finish(): runs the reference with only this pair's tensor rounded as the model stores it.
  // Returns the noise that this puts in, and adds what comes out to `outputs`.
  double round_one(std::size_t pair, std::span<OutputSums> outputs) {
    rounded_pair_ = pair;
    rounded_noise_ = 0;
    run_reference(Pass::rounding);
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      outputs[at].add(output_error(exact_outputs_[at], OutputValues{reference_.output_value(static_cast<int>(at))}));
    }
    return rounded_noise_;
  }

 private:
  enum class Pass : std::uint8_t { guided, plain, rounding };
  using Task = ErrorMeter::Task;

  // A result of the model, which its arena would overwrite.
  struct Kept {
    std::vector<std::byte> bytes;
    Value value;
    StepFit fit;
    std::vector<float> steps;
  };

  BasicInterpreter prepare(const Model& model, const char* which, void (TwinRunner::*see)(TensorId, const Value&)) {
    InterpreterOptions options{.target = twins_.options.target};
    if (!twins_.pairs.empty()) {
      options.observer = [this, see](int graph, TensorId id, const Value& value) {
        if (graph == 0) (this->*see)(id, value);
      };
    }
    return with_context([&] { return which; }, [&] { return BasicInterpreter{model, twins_.kernels, options}; });
  }

  // The same real numbers, as `input` takes them.
  static Array as_input(const Array& values, Affine affine, const Tensor& input) {
    if (!holds_reals(input) || (values.type == input.type && affine == affine_of(input))) return values;
    std::vector<float> reals(static_cast<std::size_t>(values.shape.elements()));
    read_numbers(values.type, values.bytes.data(), 0, affine, reals);
    std::vector<std::byte> stored(bytes_of(input.type, values.shape.elements()));
    write_reals(reals, input.type, affine_of(input), stored.data(), 0);
    return {input.type, values.shape, Bytes::own(std::move(stored))};
  }

  void load_inputs() {
    const Graph& reference = twins_.reference.main();
    const Graph& model = twins_.model.main();
    const std::vector<Array> sample = twins_.samples[sample_];
    require_data_for_each_input(reference, sample.size());
    reference_inputs_.resize(sample.size());
    model_inputs_.resize(sample.size());
    for (std::size_t at = 0; at < sample.size(); ++at) {
      const Tensor& first = reference.tensor(reference.inputs[at]);
      const Tensor& second = model.tensor(model.inputs[twins_.inputs[at]]);
      require(first.type == second.type || (holds_reals(first) && holds_reals(second)), "input ", quote(first.name),
              " of the reference is ", first.type, ", and that of the compared model is ", second.type,
              " with no scale");
      Tensor form = first;
      if (holds_reals(first) && sample[at].type != first.type) form.type = ElementType::float32;
      const Array values = with_context([&] { return twins_.samples.origin(at); },
                                        [&] { return fit_sample(sample[at], reference, form); });
      reference_inputs_[at] = as_input(values, affine_of(form), first);
      model_inputs_[twins_.inputs[at]] = as_input(values, affine_of(form), second);
    }
  }

  void run(BasicInterpreter& interpreter, const std::vector<Array>& inputs, const char* which) const {
    with_context([&] { return text(which, ", on sample ", sample_); },
                 [&] {
                   interpreter.reset();
                   for (int at = 0; const Array& values : inputs) interpreter.set_input(at++, values);
                   interpreter.run();
                 });
  }

  void run_reference(Pass pass) {
    pass_ = pass;
    run(reference_, reference_inputs_, "the reference");
  }

  void see_model(TensorId id, const Value& value) {
    if (!pair_of_model_[id.index()]) return;
    Kept& kept = kept_[*pair_of_model_[id.index()]];
    kept.bytes.assign(value.data, value.data + value.bytes);
    kept.value = {value.tensor, value.type, value.shape, kept.bytes.data(), kept.bytes.size()};
  }

  void see_reference(TensorId id, const Value& value) {
    // What prepare has computed lasts from run to run, and may lie in the mapped file.
    if (static_cast<const Slot&>(value).is_constant()) return;
    for (const std::size_t index : pairs_of_reference_[id.index()]) {
      const LayerPair& pair = twins_.pairs[index];
      Kept& kept = kept_[index];
      if (kept.value.shape.elements() != value.shape.elements()) continue;
      if (pass_ == Pass::guided) choose_steps(index, value);
      if (kept.steps.empty()) continue;
      const auto measure = [&](Task task) {
        return meter_.measure(value, kept.value, kept.steps, pair.saturates, task);
      };
      if (pass_ == Pass::guided) {
        sums_.own[index] = measure(pair.is_passed_on ? Task::replace : Task::examine);
      } else if (pass_ == Pass::plain) {
        sums_.accumulated[index] = measure(Task::noise);
      } else if (index == rounded_pair_) {
        rounded_noise_ = measure(Task::round).noise;
      }
    }
  }

  // A few samples fix most steps. This one joins them, for the channels that they left at 0.
  void choose_steps(std::size_t pair, const Value& exact) {
    Kept& kept = kept_[pair];
    const float scale = affine_of(*kept.value.tensor).scale;
    kept.fit = twins_.fits[pair];
    const std::size_t channels = kept.fit.channels();
    kept.steps.assign(1, scale);
    if (channels == 0 || kept.value.shape.rank() == 0 || std::cmp_not_equal(kept.value.shape[-1], channels)) return;
    meter_.fit(exact, kept.value, kept.fit);
    kept.steps.resize(channels);
    for (std::size_t at = 0; at < channels; ++at) kept.steps[at] = static_cast<float>(kept.fit.step(at, scale));
  }

  void judge(const OutputValues& exact, const OutputValues& given, OutputSums& sums) const {
    const Array& all = *twins_.options.labels;
    OutputValues labels;
    labels.values.resize(static_cast<std::size_t>(all.shape.elements(1)));
    read_numbers(all.type, all.bytes.data(), sample_ * labels.values.size(), {}, labels.values);
    require(exact.takes_labels(labels.values.size()), "the labels are ", all.shape, ", and output ",
            reference_.output_value(static_cast<int>(twins_.labelled_output)), " needs ", exact.rows(),
            " for each sample");
    with_context([&] { return text("sample ", sample_); }, [&] { count_right(exact, given, labels, sums); });
  }

  const Twins& twins_;
  BasicInterpreter reference_;
  BasicInterpreter model_;
  std::vector<Kept> kept_;
  std::vector<std::vector<std::size_t>> pairs_of_reference_;
  std::vector<std::optional<std::size_t>> pair_of_model_;
  ErrorMeter meter_;

  std::size_t sample_ = 0;
  std::vector<Array> reference_inputs_;
  std::vector<Array> model_inputs_;
  std::vector<OutputValues> exact_outputs_;
  TwinSums sums_;
  Pass pass_ = Pass::plain;
  std::size_t rounded_pair_ = 0;
  double rounded_noise_ = 0;
};

}  // namespace qgraph::detail::comparing
