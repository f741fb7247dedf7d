#include "codec/price_file.h"

#include "codec/csv_rows.h"
#include "codec/file.h"

#include <strings.h>

#define DIGITS "0123456789"
#define LABEL_PREFIX "metadata.labels."

enum { FILE_LIMIT_MIB = 32, KEY_LIMIT = 64 };

/* In the order that a file without a header has. */
enum column { END_TIMESTAMP, ID, REGION, ASSET_CLASS, ID_FIELD, INSTANCE_TYPE, PRICE, VERSION, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"EndTimestamp",      "InstanceID",      "Region",
                                                       "AssetClass",        "InstanceIDField", "InstanceType",
                                                       "MarketPriceHourly", "Version"};

struct reading {
    struct price_list *list;
    size_t positions[COLUMN_COUNT]; /* SIZE_MAX for a column that is absent */
    size_t width;
    bool header_read;

    /* What earlier prices have shown, if anything. */
    char decimal_mark;
    const char *currency;
};

static const char *cell_of(const struct reading *reading, struct csv_row row, enum column column)
{
    return reading->positions[column] < row.count ? row.cells[reading->positions[column]] : "";
}

static bool read_header(struct reading *reading, struct csv_row row, struct error *err)
{
    size_t *positions = reading->positions;

    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        positions[column] = SIZE_MAX;
        for (size_t i = 0; i < row.count; i++) {
            if (!csv_column_is(row.cells[i], column_names[column]))
                continue;
            if (positions[column] != SIZE_MAX)
                return error_set(err, "the header has column %s twice", column_names[column]);
            positions[column] = i;
        }
    }
    reading->width = row.count;
    reading->header_read = true;
    if (positions[PRICE] == SIZE_MAX)
        return error_set(err, "the header has no column %s", column_names[PRICE]);
    return positions[ID] != SIZE_MAX || positions[INSTANCE_TYPE] != SIZE_MAX ||
           error_set(err, "the header has neither column InstanceID nor InstanceType");
}

/* Steps over a currency's sign and the space around it. */
static bool skip_currency(struct reading *reading, const char **at, struct error *err)
{
    static const char *const signs[] = {"$", "€", "£", "¥", "₹"};

    *at += strspn(*at, " ") + (text_starts_with(*at, "\xC2\xA0") ? 2 : 0);
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (!text_starts_with(*at, signs[i]))
            continue;
        if (reading->currency && reading->currency != signs[i])
            return error_set(err, "is in %s, where an earlier price is in %s", signs[i], reading->currency);
        reading->currency = signs[i];
        *at += strlen(signs[i]);
        *at += strspn(*at, " ");
    }
    return true;
}

/* A spreadsheet that divides cells by semicolons writes 1,234 for a fraction, and may write 1.234 for a
 * thousand. Any other does the reverse. */
static bool may_be_thousands(const char *number, size_t whole, size_t fraction, char delimiter)
{
    return whole >= 1 && whole <= 3 && number[0] != '0' && fraction == 3 &&
           (number[whole] == ',') != (delimiter == ';');
}

static bool read_price(struct reading *reading, const char *at, char delimiter, double *hourly,
                       struct error *err)
{
    if (!*at)
        return error_set(err, "is empty");
    if (!skip_currency(reading, &at, err))
        return false;

    size_t whole = strspn(at, DIGITS);
    char mark = at[whole] == '.' || at[whole] == ',' ? at[whole] : '\0';
    size_t fraction = mark ? strspn(at + whole + 1, DIGITS) : 0;
    AUTO(buffer) number = {0};
    char *end;

    buffer_append(&number, at, strspn(at, DIGITS ".,eE+-"));
    if (mark)
        number.data[whole] = '.';
    *hourly = strtod(buffer_text(&number), &end);

    const char *rest = at + (end - buffer_text(&number));
    if (!skip_currency(reading, &rest, err))
        return false;
    if (*hourly < 0)
        return error_set(err, "is negative");
    if (whole + fraction == 0 || *rest)
        return error_set(err, "is not a number such as 0.192");
    if (*hourly > PRICE_LIMIT)
        return error_set(err, "is above the limit of %g", PRICE_LIMIT);
    if (mark && reading->decimal_mark && mark != reading->decimal_mark)
        return error_set(err, "has \"%c\", where earlier prices have \"%c\" before their decimals", mark,
                         reading->decimal_mark);
    if (mark && !reading->decimal_mark && may_be_thousands(at, whole, fraction, delimiter))
        return error_set(err, "may have decimals or thousands: add a 0, or take out the \"%c\"", mark);
    reading->decimal_mark = mark ? mark : reading->decimal_mark;
    return true;
}

static bool read_key(const char *field, struct price_row *row, struct error *err)
{
    bool is_label = text_starts_with(field, LABEL_PREFIX);

    if (!*field)
        return error_set(err, "is empty, so nothing says what InstanceID is compared with");
    if (is_label || row->is_gpu)
        row->key = atom_from(field + (is_label ? strlen(LABEL_PREFIX) : 0));
    else if (strcasecmp(field, PRICE_BY_NAME) == 0)
        row->key = PRICE_BY_NAME;
    else if (strcasecmp(field, PRICE_BY_PROVIDER_ID) == 0)
        row->key = PRICE_BY_PROVIDER_ID;
    if (text_starts_with(field, "metadata.annotations."))
        return error_set(err,
                         "is not supported, since berth does not keep a node's annotations: use a label");
    return row->key || error_set(err, "is not metadata.name, spec.providerID or " LABEL_PREFIX "KEY");
}

static bool blame_cell(const struct reading *reading, struct csv_row row, enum column column,
                       struct error *err)
{
    const char *cell = cell_of(reading, row, column);
    const struct error cause = *err;

    return *cell ? error_set(err, "%s \"%.100s\" %s", column_names[column], cell, cause.text)
                 : error_set(err, "%s %s", column_names[column], cause.text);
}

static bool is_whole_number(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

/* An unquoted decimal comma makes one cell more, which may be an empty one. */
static bool check_width(const struct csv_reader *reader, struct csv_row row, struct error *err)
{
    const struct reading *reading = reader->context;
    size_t price = reading->positions[PRICE];
    bool too_many = row.count > reading->width && is_whole_number(row.cells[price]) &&
                    is_whole_number(row.cells[price + 1]);

    for (size_t i = reading->width; i < row.count; i++)
        too_many |= *row.cells[i] != '\0';
    if (!too_many && row.count > price)
        return true;
    return error_set(err, "the row has %zu cell%s, where %s has %zu", row.count, plural(row.count),
                     reader->has_header ? "the header" : "a file with no header that names MarketPriceHourly",
                     reading->width);
}

static bool take_row(struct csv_reader *reader, struct csv_row row, struct error *err)
{
    struct reading *reading = reader->context;
    struct price_list *list = reading->list;
    const char *class = cell_of(reading, row, ASSET_CLASS);

    /* Files that were joined have a header each. */
    if ((reader->has_header && !reading->header_read) ||
        csv_column_is(cell_of(reading, row, PRICE), column_names[PRICE]))
        return read_header(reading, row, err);
    if (!check_width(reader, row, err))
        return false;
    if (strcasecmp(class, "pv") == 0)
        return true;

    struct price_row entry = {.is_gpu = strcasecmp(class, "gpu") == 0,
                              .id = atom_from(cell_of(reading, row, ID)),
                              .region = atom_from(cell_of(reading, row, REGION)),
                              .instance_type = atom_from(cell_of(reading, row, INSTANCE_TYPE))};
    if (*class && !entry.is_gpu && strcasecmp(class, "node") != 0)
        return error_set(err, "AssetClass \"%.100s\" is not node, gpu or pv", class);
    if (!entry.id && (entry.is_gpu || !entry.instance_type))
        return error_set(err, "the row has no InstanceID%s", entry.is_gpu ? "" : " and no InstanceType");
    if (entry.id && !read_key(cell_of(reading, row, ID_FIELD), &entry, err))
        return blame_cell(reading, row, ID_FIELD, err);
    if (!read_price(reading, cell_of(reading, row, PRICE), reader->delimiter, &entry.hourly, err))
        return blame_cell(reading, row, PRICE, err);
    price_list_add(list, &entry);
    return list->node_keys.map.count + list->gpu_keys.map.count <= KEY_LIMIT ||
           error_set(err, "InstanceIDField has more than %d different values", KEY_LIMIT);
}

bool price_file_parse(const char *text, size_t length, struct price_list *list, uint32_t *line,
                      struct error *err)
{
    struct reading reading = {.list = list, .width = COLUMN_COUNT};
    struct csv_reader reader = {.known_column = column_names[PRICE], .take = take_row, .context = &reading};

    for (enum column column = 0; column < COLUMN_COUNT; column++)
        reading.positions[column] = column;

    bool read = csv_read_rows(&reader, text, length, err);
    *line = read ? 0 : reader.line;
    return read && (!price_list_is_empty(list) || error_set(err, "has no row with a node's price"));
}

bool price_file_read(const char *path, struct price_list *list, struct error *err)
{
    AUTO(buffer) text = {0};
    AUTO(price_list) fresh = {0};
    uint32_t line = 0;

    if (!file_read_whole(path, FILE_LIMIT_MIB, &text, err) ||
        !price_file_parse(buffer_text(&text), text.length, &fresh, &line, err))
        return file_blame_line(path, line, err);
    price_list_free(list);
    *list = fresh;
    fresh = (struct price_list){0};
    return true;
}
