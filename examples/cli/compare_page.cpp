#include <algorithm>
#include <cmath>
#include <string_view>

#include "compare_text.hpp"
#include "console.hpp"

// The page is complete without its script, which only sorts. Every name goes through escaped().
namespace qgraph::cli {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2430; --dim: #5b6675; --line: #d9dee6; --paper: #fff; --own: #1f6fc4; --sum: #c75300; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e3e8ef; --dim: #9aa5b4; --line: #38414d; --paper: #161b22; --own: #69aef5; --sum: #ffa25c; }
}
body { font: 14px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1240px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.5em; margin-bottom: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1em; margin: 1.8em 0 .2em; }
p { color: var(--dim); margin: .2em 0 .6em; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .3em .6em; border-bottom: 1px solid var(--line); text-align: right; white-space: nowrap; }
th { position: sticky; top: 0; background: var(--paper); }
.text { text-align: left; }
.name { text-align: left; white-space: normal; overflow-wrap: anywhere; unicode-bidi: isolate; min-width: 12em; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid var(--own); }
th[aria-sort=ascending] button::after { content: " \25b2"; }
th[aria-sort=descending] button::after { content: " \25bc"; }
tr:target { background: var(--line); scroll-margin-top: 4em; }
a { color: var(--own); }
svg { width: 100%; display: block; }
svg text { fill: var(--dim); font-size: 12px; }
svg line { stroke: var(--line); }
svg polyline { fill: none; stroke: var(--sum); stroke-width: 2; pointer-events: none; }
svg rect { fill: var(--own); }
svg .hover { fill: transparent; }
svg a:hover rect:not(.hover) { fill: var(--ink); }
.own { color: var(--own); }
.sum { color: var(--sum); }
</style>
)";

constexpr std::string_view script = R"(<script>
for (const button of document.querySelectorAll("#layers th button")) {
  button.onclick = () => {
    const header = button.parentNode, body = document.querySelector("#layers tbody");
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (a, b) => "key" in a.dataset ? a.dataset.key - b.dataset.key : a.textContent.localeCompare(b.textContent);
    const rows = [...body.rows].sort((a, b) => sign * order(a.cells[header.cellIndex], b.cells[header.cellIndex]));
    for (const row of rows) body.append(row);
  };
}
</script>
</html>
)";

std::string escaped(std::string_view raw) {
  const std::string quoted = quote(raw);
  std::string out;
  for (const char letter : std::string_view{quoted}.substr(1, quoted.size() - 2)) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    out += is_markup ? text("&#", int{letter}, ";") : std::string(1, letter);
  }
  return out;
}

std::string number_cell(double key, const std::string& shown) {
  return text("<td data-key=\"", std::clamp(key, -1e9, 1e9), "\">", escaped(shown), "</td>");
}

// Bars for the layers, in the order in which they run, and perhaps a line.
class Chart {
 public:
  using Figure = double (*)(const LayerComparison&);

  Chart(const std::vector<LayerComparison>& layers, double low, double high, double height)
      : layers_{layers}, low_{low}, high_{high}, height_{height} {}

  Chart& grid(double step, const char* unit) {
    for (long tick = std::lround(low_ / step); tick <= std::lround(high_ / step); ++tick) {
      const double value = static_cast<double>(tick) * step;
      const std::string level = fixed(y(value), 1);
      body_ +=
          text("<line x1=\"", left, "\" x2=\"", width, "\" y1=\"", level, "\" y2=\"", level, "\"/><text x=\"", left - 6,
               "\" y=\"", level, R"(" dy="4" text-anchor="end">)", static_cast<float>(value), unit, "</text>\n");
    }
    for (std::size_t at = 0; at < layers_.size(); at += layers_.size() / 20 + 1) {
      if (!layers_[at].node) continue;
      body_ += text("<text x=\"", x(double(at) + 0.5), "\" y=\"", height_ - 4, R"(" text-anchor="middle">)",
                    layers_[at].node.index(), "</text>");
    }
    return *this;
  }

  Chart& bars(Figure figure) {
    const double pitch = (width - left) / static_cast<double>(layers_.size());
    for (std::size_t at = 0; at < layers_.size(); ++at) {
      const LayerComparison& layer = layers_[at];
      const double top = y(std::max(figure(layer), 0.0));
      const bool is_cut = figure(layer) > high_;
      body_ += text(
          "<a href=\"#layer", at, R"(" tabindex="-1"><title>)", escaped(layer.name), "\n", escaped(layer.operation),
          ": own ", decibels(layer.own_sqnr), ", accumulated ", decibels(layer.accumulated_sqnr),
          layer.clipped ? ", clipped " + escaped(percent(layer.clipped)) : "", "</title><rect class=\"hover\" x=\"",
          x(double(at)), "\" width=\"", fixed(pitch, 2), "\" height=\"", height_, "\"/><rect x=\"",
          x(double(at) + 0.12), "\" width=\"", fixed(0.76 * pitch, 2), "\" y=\"", fixed(top, 1), "\" height=\"",
          fixed(y(std::min(figure(layer), 0.0)) - top, 1), is_cut ? "\" opacity=\".25" : "", "\"/></a>\n");
    }
    return *this;
  }

  Chart& line(Figure figure) {
    body_ += "<polyline points=\"";
    for (std::size_t at = 0; at < layers_.size(); ++at) {
      body_ += text(x(double(at) + 0.5), ",", fixed(y(figure(layers_[at])), 1), " ");
    }
    body_ += "\"/>";
    return *this;
  }

  [[nodiscard]] std::string svg(const char* label) const {
    return text(R"(<svg role="img" aria-label=")", label, "\" viewBox=\"0 0 ", width, " ", height_, "\">\n", body_,
                "</svg>\n");
  }

 private:
  static constexpr double left = 56;
  static constexpr double width = 1100;

  [[nodiscard]] std::string x(double place) const {
    return fixed(left + (width - left) * place / static_cast<double>(layers_.size()), 2);
  }

  [[nodiscard]] double y(double value) const {
    return 10 + (height_ - 30) * (high_ - std::clamp(value, low_, high_)) / (high_ - low_);
  }

  const std::vector<LayerComparison>& layers_;
  double low_;
  double high_;
  double height_;
  std::string body_;
};

std::string charts(const std::vector<LayerComparison>& layers) {
  double low = 0;
  double high = 10;
  double most_clipped = 0;
  const bool any_error =
      std::any_of(layers.begin(), layers.end(), [](const auto& it) { return it.cause != ErrorCause::none; });
  for (const LayerComparison& layer : layers) {
    low = std::clamp(std::min(layer.own_sqnr, layer.accumulated_sqnr), -40.0, low);
    if (layer.cause != ErrorCause::none || !any_error) high = std::clamp(layer.own_sqnr, high, 160.0);
    most_clipped = std::max(most_clipped, 100 * layer.clipped.value_or(0));
  }
  const double step = high - low > 80 ? 20 : 10;
  std::string html =
      "<h2>Signal to noise, by node</h2><p>Higher is better. <b class=\"own\">Bars</b> are each layer's own error, "
      "pale "
      "where it has next to none. <b class=\"sum\">The line</b> is the error accumulated up to there.</p>\n" +
      Chart{layers, step * std::floor(low / step), step * std::ceil(high / step), 280}
          .grid(step, " dB")
          .bars([](const LayerComparison& layer) { return layer.own_sqnr; })
          .line([](const LayerComparison& layer) { return layer.accumulated_sqnr; })
          .svg("Own and accumulated SQNR of each layer");
  if (std::none_of(layers.begin(), layers.end(), [](const auto& layer) { return layer.range_used.has_value(); }))
    return html;
  html += "<h2>Share of the integer range used</h2>\n" +
          Chart{layers, 0, 100, 130}
              .grid(50, "%")
              .bars([](const LayerComparison& layer) { return 100 * layer.range_used.value_or(0); })
              .svg("Share of the range that each layer uses");
  html += "<h2>Share of values clipped</h2>\n";
  if (most_clipped == 0) return html + "<p>None.</p>\n";
  const double unit = std::pow(10, std::floor(std::log10(std::max(most_clipped, 0.01))));
  const double top = unit * std::ceil(std::max(most_clipped, 0.01) / unit);
  return html + Chart{layers, 0, top, 130}
                    .grid(top / 2, "%")
                    .bars([](const LayerComparison& layer) { return 100 * layer.clipped.value_or(0); })
                    .svg("Share of the values that each layer clips");
}

std::string output_table(const std::vector<OutputComparison>& outputs) {
  const bool labelled =
      std::any_of(outputs.begin(), outputs.end(), [](const auto& it) { return it.accuracy.has_value(); });
  std::string html =
      text(R"(<h2>Outputs</h2><table><tr><th class="text">Output<th>SQNR, dB<th>Largest error<th>Top-1 agreement)",
           labelled ? "<th>Accuracy of the reference<th>Accuracy" : "", "\n");
  for (const OutputComparison& output : outputs) {
    html += text("<tr><td class=\"name\">", escaped(output.name), "<td>", output.is_real ? decibels(output.sqnr) : "",
                 "<td>", significant(output.max_error), "<td>", escaped(percent(output.agreement)));
    if (labelled)
      html += text("<td>", escaped(percent(output.reference_accuracy)), "<td>", escaped(percent(output.accuracy)));
    html += "\n";
  }
  return html + "</table>\n";
}

std::string advice_list(const Comparison& comparison) {
  std::string items;
  for (const Advice& advice : advise(worst_layers(comparison, 5))) {
    std::string links;
    for (const LayerComparison* layer : advice.layers) {
      links += text(links.empty() ? "" : ", ", "<a href=\"#layer", layer - comparison.layers.data(), "\">",
                    escaped(label_of(*layer)), "</a>");
    }
    items += text("<li>", links, ": ", escaped(advice.action), "\n");
  }
  return items.empty() ? "" : "<h2>What to try for the worst layers</h2><ul>\n" + items + "</ul>\n";
}

std::string layer_table(const std::vector<LayerComparison>& layers) {
  std::string html =
      R"(<h2>Layers</h2><p>Click a heading to sort. A * marks rescaled channels, whose factors do not count as error.</p>
<table id="layers"><thead><tr>)";
  for (const std::string_view title :
       {"Node", "-Tensor", "-Operator", "-Type", "Own dB", "Accumulated dB", "Clipped", "Range used", "-Cause"}) {
    const bool is_text = title[0] == '-';
    html += text(is_text ? "<th class=\"text\">" : "<th>", "<button>", title.substr(is_text ? 1 : 0), "</button></th>");
  }
  html += "</tr></thead><tbody>\n";
  for (std::size_t at = 0; at < layers.size(); ++at) {
    const LayerComparison& layer = layers[at];
    std::string sources;
    for (const std::string& source : layer.sources) sources += "\n" + escaped(source);
    html += text("<tr id=\"layer", at, "\">", number_cell(double(at), layer.node ? text(layer.node.index()) : ""),
                 R"(<td class="name" title="Matched by )", name_of(layer.matched_by), sources, "\">",
                 escaped(layer.name), "</td><td class=\"text\">", escaped(layer.operation), "</td><td class=\"text\">",
                 layer.type, layer.rescaled ? " *" : "", "</td>", number_cell(layer.own_sqnr, decibels(layer.own_sqnr)),
                 number_cell(layer.accumulated_sqnr, decibels(layer.accumulated_sqnr)),
                 number_cell(layer.clipped.value_or(-1), percent(layer.clipped)),
                 number_cell(layer.range_used.value_or(2), percent(layer.range_used)), R"(<td class="text" title=")",
                 escaped(advice_for(layer)), "\">", layer.cause == ErrorCause::none ? "" : name_of(layer.cause),
                 "</td></tr>\n");
  }
  return html + "</tbody></table>\n";
}

}  // namespace

std::string comparison_page(const Comparison& comparison, const std::string& reference, const std::string& model) {
  std::string page = text(head, "<title>", escaped(model), " - qgraph compare</title>\n<h1>", escaped(model),
                          "</h1><p>Against ", escaped(reference), ", on ", grouped(comparison.samples),
                          comparison.samples == 1 ? " sample" : " samples", "</p>\n");
  for (const std::string& warning : comparison.warnings) page += "<p>Warning: " + escaped(warning) + "</p>\n";
  page += output_table(comparison.outputs);
  if (!comparison.layers.empty())
    page += advice_list(comparison) + charts(comparison.layers) + layer_table(comparison.layers);
  return page.append(script);
}

}  // namespace qgraph::cli
