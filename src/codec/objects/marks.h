/* marks.h: the annotations of model/marks.h, read and written. */
#pragma once
#include "model/labels.h"
#include "model/marks.h"

struct marks marks_read(LIST(label) annotations);

/* Each gives NULL for NULL. */
atom drain_record_text(const struct drain_record *record);
atom roll_record_text(const struct roll_record *record);
atom scale_down_record_text(const struct scale_down_record *record);
atom disturbance_list_text(const struct disturbance_list *list);
