/* tables.h: each library's overloads. A table ends with a row that has no name. */
#pragma once

struct cel_overload;

extern const struct cel_overload *const cel_operators,
    *const cel_conversions, *const cel_strings, *const cel_regex,
                                                    *const cel_lists,
                                                        *const cel_optionals,
                                                            *const cel_quantities,
                                                                *const cel_versions,
                                                                    *const cel_times,
                                                                        *const cel_formatting,
                                                                            *const cel_addresses,
                                                                                *const cel_urls,
                                                                                    *const cel_named_formats;
