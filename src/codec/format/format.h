/* format.h: JSON, YAML and protobuf as one tree of fields, and JSON written back. */
#pragma once
#include "codec/format/document.h"
#include "codec/format/fields.h"
#include "codec/format/json.h"
#include "codec/format/protobuf.h"
#include "codec/format/yaml.h"
