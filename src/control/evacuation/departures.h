/* departures.h: waiting for the pods that are leaving to be gone. */
#pragma once
#include "control/evacuation/scope.h"

void departures_add(struct scope *scope, const struct pod *pod);
void departures_report(struct scope *scope); /* tells of those that have gone, and forgets them */

bool departure_is_awaited(const struct scope *scope, const struct pod *pod);
bool departures_are_all_critical(const struct scope *scope);

/* DONE if none is awaited. Otherwise it names the one that has been due to go for longest. */
enum progress departures_await(struct scope *scope, struct error *err);
