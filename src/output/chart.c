/* Draws a bar chart whose rows are `count percentage bar label`. The label comes last, so that the
   bars stay aligned even if the terminal disagrees about the width of its characters. */
#include "chart.h"

#include "format.h"
#include "wcmr/unicode.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Elision: replacing the middle of a text by an ellipsis. ---- */

constexpr char ELLIPSIS[] = "...";
constexpr size_t ELLIPSIS_WIDTH = sizeof ELLIPSIS - 1;

typedef struct {
    Bytes head; /* the whole text, unless `is_elided` */
    Bytes tail;
    bool is_elided;
    size_t width;
} ElidedText;

/* Returns the width of the code point `code` after escaping. */
static size_t get_char_width(uint32_t code) {
    return needs_escape(code) ? escape_char(code, (char[ESCAPE_SIZE]){})
                              : unicode_get_display_width(code);
}

/* Returns the width of `text` after escaping, but stops counting once it exceeds `max_width`. */
static size_t measure_text(Bytes text, size_t max_width) {
    size_t width = 0;
    for (size_t offset = 0; offset < text.size && width <= max_width;) {
        const DecodedChar c = utf8_decode(text, offset);
        width += get_char_width(c.code);
        offset += c.size;
    }
    return width;
}

static Bytes find_longest_prefix(Bytes text, size_t max_width) {
    size_t end = 0;
    for (size_t width = 0; end < text.size; end += utf8_decode(text, end).size) {
        width += get_char_width(utf8_decode(text, end).code);
        if (width > max_width)
            break;
    }
    return bytes_slice(text, 0, end);
}

/* The suffix does not start with a zero-width character, such as a combining mark. */
static Bytes find_longest_suffix(Bytes text, size_t max_width) {
    size_t start = text.size;
    for (size_t offset = start, width = 0; offset > 0 && width <= max_width;) {
        const DecodedChar c = utf8_decode_before(text, offset);
        offset -= c.size;
        width += get_char_width(c.code);
        if (width <= max_width && get_char_width(c.code) > 0)
            start = offset;
    }
    return bytes_slice(text, start, text.size);
}

static ElidedText elide_text(Bytes text, size_t max_width) {
    const size_t width = measure_text(text, max_width);
    if (width <= max_width)
        return (ElidedText){.head = text, .width = width};
    const size_t available = max_width - ELLIPSIS_WIDTH;
    const Bytes head = find_longest_prefix(text, available - available / 2);
    const size_t head_width = measure_text(head, available);
    const Bytes tail = find_longest_suffix(text, available - head_width);
    return (ElidedText){head, tail, true,
                        head_width + ELLIPSIS_WIDTH + measure_text(tail, available)};
}

/* ---- Labels. A word that is too wide must remain distinguishable from those of nearby rows. Its
   branch points are the offsets at which it first differs from each of them, as in a radix tree.
   They split it into shared segments and a final unique one. Each segment is elided separately,
   which keeps the distinguishing character at its start. ---- */

enum {
    MIN_LABEL_WIDTH = 4,
    NEIGHBOR_DISTANCE = 100, /* rows this far apart may be on the same screen */
    /* The width limit of a shared segment is halved until the label fits. The steps are coarse so
       that most rows elide a shared segment in the same way. */
    MAX_SHARED_WIDTH = 768,
    READABLE_SHARED_WIDTH = 12,
    MIN_SHARED_WIDTH = 6,
};

typedef struct {
    size_t offsets[2 * NEIGHBOR_DISTANCE]; /* distinct, nonzero and ascending */
    size_t count;
} BranchPoints;

typedef struct {
    Bytes word;
    const size_t *branch_offsets;
    size_t branch_count; /* which is also the number of shared segments */
    size_t shared_width; /* the limit for each shared segment */
    size_t unique_width; /* the limit for the final segment */
} LabelLayout;

/* Moves `offset` back to the start of its UTF-8 sequence, and then to its base character. */
static size_t find_base_char(Bytes text, size_t offset) {
    for (size_t distance = 1; distance < UTF8_MAX_SIZE && distance <= offset; distance++)
        if (utf8_decode(text, offset - distance).size > distance)
            offset -= distance;
    while (offset > 0 && offset < text.size && get_char_width(utf8_decode(text, offset).code) == 0)
        offset -= utf8_decode_before(text, offset).size;
    return offset;
}

static void add_branch_point(BranchPoints *points, Bytes word, Bytes neighbor) {
    const size_t min_size = size_min(word.size, neighbor.size);
    size_t offset = 0;
    while (offset < min_size && word.data[offset] == neighbor.data[offset])
        offset++;
    offset = find_base_char(word, offset);

    size_t *slot = points->offsets;
    const size_t *end = slot + points->count;
    while (slot < end && *slot < offset)
        slot++;
    if (offset == 0 || (slot < end && *slot == offset))
        return;
    assert(points->count < LENGTH_OF(points->offsets));
    memmove(slot + 1, slot, (size_t)(end - slot) * sizeof *slot);
    *slot = offset;
    points->count++;
}

static Bytes get_label_segment(const LabelLayout *layout, size_t index) {
    const size_t start = index > 0 ? layout->branch_offsets[index - 1] : 0;
    const size_t end =
        index < layout->branch_count ? layout->branch_offsets[index] : layout->word.size;
    return bytes_slice(layout->word, start, end);
}

/* Sets `layout->unique_width` to what the shared segments leave of `max_width`, and returns whether
   the layout is acceptable. The unique segment may be elided only if the shared ones are limited to
   READABLE_SHARED_WIDTH or less, and it has at least as many columns as each of them. */
static bool try_layout(LabelLayout *layout, size_t max_width) {
    size_t used_width = 0;
    for (size_t i = 0; i < layout->branch_count && used_width <= max_width; i++)
        used_width += elide_text(get_label_segment(layout, i), layout->shared_width).width;
    if (used_width > max_width)
        return false;
    const size_t width = layout->unique_width = max_width - used_width;
    return measure_text(get_label_segment(layout, layout->branch_count), width) <= width ||
           layout->shared_width <= size_min(width, READABLE_SHARED_WIDTH);
}

/* If no layout keeps every branch point, the earliest ones are dropped. */
static LabelLayout choose_layout(Bytes word, const BranchPoints *points, size_t max_width) {
    for (size_t first = 0; first < points->count; first++) {
        for (size_t width = MAX_SHARED_WIDTH; width >= MIN_SHARED_WIDTH; width /= 2) {
            LabelLayout layout = {.word = word,
                                  .branch_offsets = points->offsets + first,
                                  .branch_count = points->count - first,
                                  .shared_width = width};
            if (try_layout(&layout, max_width))
                return layout;
        }
    }
    return (LabelLayout){.word = word, .unique_width = max_width};
}

static Bytes get_row_text(const Chart *chart, size_t row_index) {
    const ChartRow *row = &chart->rows.items[row_index];
    return bytes_slice(buffer_as_bytes(&chart->text), row->start, row->end);
}

static void draw_label(const Chart *chart, size_t row_index, size_t max_width, Page *page) {
    assert(max_width >= MIN_LABEL_WIDTH);
    const Bytes word = get_row_text(chart, row_index);
    BranchPoints points = {};
    if (measure_text(word, max_width) > max_width) {
        const size_t end = size_min(row_index + NEIGHBOR_DISTANCE + 1, chart->rows.count);
        for (size_t i = row_index - size_min(row_index, NEIGHBOR_DISTANCE); i < end; i++)
            if (i != row_index)
                add_branch_point(&points, word, get_row_text(chart, i));
    }

    const LabelLayout layout = choose_layout(word, &points, max_width);
    for (size_t i = 0; i <= layout.branch_count; i++) {
        const size_t width = i < layout.branch_count ? layout.shared_width : layout.unique_width;
        const ElidedText segment = elide_text(get_label_segment(&layout, i), width);
        format_terminal_text(page, segment.head);
        if (segment.is_elided)
            page_append(page, bytes_from_string(ELLIPSIS));
        format_terminal_text(page, segment.tail);
    }
}

/* ---- The chart. ---- */

enum { MIN_BAR_WIDTH = 8, MAX_BAR_WIDTH = 60, EIGHTHS_PER_COLUMN = 8 };

Chart chart_new(size_t width) {
    return (Chart){.width = width};
}

void chart_free(Chart *chart) {
    array_free(&chart->rows);
    buffer_free(&chart->text);
}

void chart_add_rows(Chart *chart, const Word *rows, size_t row_count) {
    for (const Word *row = rows; row < rows + row_count; row++) {
        chart->max_label_width =
            size_max(chart->max_label_width, measure_text(word_get_text(row), chart->width));
        chart->max_count = size_max(chart->max_count, row->count);
        const size_t start = chart->text.size;
        buffer_append(&chart->text, row->bytes, row->length);
        array_append(&chart->rows, (ChartRow){row->count, start, chart->text.size});
    }
}

/* Fills `fraction` of `width` columns, but at least an eighth of one, and adds a space. */
static void draw_bar(Page *page, double fraction, size_t width) {
    static const char *const blocks[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    size_t remaining_eighths =
        size_max((size_t)(fraction * (double)(width * EIGHTHS_PER_COLUMN)), 1);
    for (size_t column = 0; column < width; column++) {
        const size_t eighths = size_min(remaining_eighths, EIGHTHS_PER_COLUMN);
        page_append(page, bytes_from_string(blocks[eighths]));
        remaining_eighths -= eighths;
    }
    if (width > 0)
        page_append(page, bytes_from_string(" "));
}

static void draw_footer(const Chart *chart, Page *page) {
    char footer[64];
    snprintf(footer, sizeof footer, "%" PRIu64 " record%s had no value\n", chart->valueless_count,
             chart->valueless_count == 1 ? "" : "s");
    page_append(page, bytes_from_string(footer));
}

void chart_draw(const Chart *chart, Page *page) {
    const int digit_count = snprintf(nullptr, 0, "%" PRIu64, chart->max_count);
    const size_t fixed_width = (size_t)digit_count + strlen(" 100.0%  ");
    const size_t available = size_max(chart->width, fixed_width + MIN_LABEL_WIDTH) - fixed_width;
    /* Labels have priority, but leave the bars enough columns to be compared. */
    const size_t label_width_limit = available - size_min(available / 4, MIN_BAR_WIDTH);
    const size_t reserved_label_width =
        size_clamp(chart->max_label_width, MIN_LABEL_WIDTH, label_width_limit);
    const size_t bar_width = size_min(available - reserved_label_width, MAX_BAR_WIDTH);
    /* Without a bar, the label also gets the space that would follow it. */
    const size_t label_width = available - bar_width + (bar_width == 0);

    for (size_t i = 0; i < chart->rows.count; i++) {
        const uint64_t count = chart->rows.items[i].count;
        char numbers[64];
        snprintf(numbers, sizeof numbers, "%*" PRIu64 " %5.1f%% ", digit_count, count,
                 100 * (double)count / (double)chart->total_count);
        page_append(page, bytes_from_string(numbers));
        draw_bar(page, (double)count / (double)chart->max_count, bar_width);
        draw_label(chart, i, label_width, page);
        page_append(page, bytes_from_string("\n"));
    }
    if (chart->valueless_count > 0)
        draw_footer(chart, page);
}
