#include "script.h"

Value new_object(Script *script, Type type) {
  Object *object = resize_or_abort(NULL, 1, sizeof *object);
  *object = (Object){.next = script->objects, .type = type};
  script->objects = object;
  script->object_count++;
  return (Value){type, .object = object};
}

typedef LIST(Object *) Worklist;

static inline void mark(Worklist *pending, Value value) {
  if (value.type < STRING || value.object->marked)
    return;
  value.object->marked = true;
  APPEND(*pending, value.object);
}

static void sweep(Script *script) {
  for (Object **link = &script->objects; *link;) {
    Object *object = *link;
    if (object->marked) {
      object->marked = false;
      link = &object->next;
      continue;
    }
    *link = object->next;
    free(object->type == STRING  ? (void *)object->text.items
         : object->type == ARRAY ? (void *)object->array.items
                                 : (void *)object->table.items);
    free(object);
    script->object_count--;
  }
}

void collect_garbage(Script *script) {
  Worklist pending = {0};
  for (Value *value = script->stack; value < script->top; value++)
    mark(&pending, *value);
  for (int i = 0; i < script->constants.count; i++)
    mark(&pending, script->constants.items[i]);
  while (pending.count > 0) {
    Object *object = pending.items[--pending.count];
    if (object->type == ARRAY)
      for (int i = 0; i < object->array.count; i++)
        mark(&pending, object->array.items[i]);
    if (object->type == TABLE)
      for (int i = 0; i < object->table.capacity; i++) {
        mark(&pending, object->table.items[i].key);
        mark(&pending, object->table.items[i].value);
      }
  }
  free(pending.items);
  sweep(script);
  script->collect_at = 2 * script->object_count + 256;
}

void script_free(Script *script) {
  sweep(script);
  free(script->code.items);
  free(script->constants.items);
  free(script->functions.items);
}

bool values_equal(Value a, Value b) {
  if (a.type != b.type)
    return false;
  switch (a.type) {
  case NIL: return true;
  case BOOLEAN: return a.boolean == b.boolean;
  case NUMBER: return a.number == b.number;
  case STRING: {
    int length = a.object->text.count;
    return length == b.object->text.count &&
           (length == 0 || memcmp(a.object->text.items, b.object->text.items, length) == 0);
  }
  default: return a.object == b.object;
  }
}

static uint32_t hash_value(Value value) {
  uint64_t bits = 0;
  if (value.type == STRING)
    for (int i = 0; i < value.object->text.count; i++)
      bits = bits * 131 + (uint8_t)value.object->text.items[i];
  else if (value.type > STRING)
    bits = (uintptr_t)value.object;
  else if (value.type == NUMBER && value.number != 0) /* Both zeros hash alike. */
    memcpy(&bits, &value.number, sizeof bits);
  return (bits ^ bits >> 32) * 0x9e3779b97f4a7c15 >> 32;
}

static inline Slot *find_slot(Slot *slots, int capacity, Value key) {
  for (uint32_t at = hash_value(key);; at++) {
    Slot *slot = &slots[at & (capacity - 1)];
    if (slot->key.type == NIL || values_equal(slot->key, key))
      return slot;
  }
}

Value table_get(const Object *table, Value key) {
  if (table->table.count == 0)
    return nil();
  return find_slot(table->table.items, table->table.capacity, key)->value;
}

static void grow_table(Object *table) {
  int capacity = table->table.capacity ? 2 * table->table.capacity : 8;
  Slot *slots = resize_or_abort(NULL, capacity, sizeof *slots);
  for (int i = 0; i < capacity; i++)
    slots[i] = (Slot){nil(), nil()};
  for (int i = 0; i < table->table.capacity; i++)
    if (table->table.items[i].key.type != NIL)
      *find_slot(slots, capacity, table->table.items[i].key) = table->table.items[i];
  free(table->table.items);
  table->table.items = slots;
  table->table.capacity = capacity;
}

void table_set(Object *table, Value key, Value value) {
  if (2 * table->table.count >= table->table.capacity)
    grow_table(table);
  Slot *slot = find_slot(table->table.items, table->table.capacity, key);
  table->table.count += slot->key.type == NIL;
  *slot = (Slot){key, value};
}

void append_text(Object *string, const char *text, int length) {
  for (int i = 0; i < length; i++)
    APPEND(string->text, text[i]);
}

static inline void append_word(Object *string, const char *word) {
  append_text(string, word, strlen(word));
}

/* depth limits nesting, since a container may hold itself. */
void append_value(Object *string, Value value, int depth) {
  if (value.type > STRING && depth == 0) {
    append_word(string, "...");
    return;
  }
  char digits[32];
  switch (value.type) {
  case NIL: append_word(string, "nil"); break;
  case BOOLEAN: append_word(string, value.boolean ? "true" : "false"); break;
  case NUMBER:
    append_text(string, digits, snprintf(digits, sizeof digits, "%.14g", value.number));
    break;
  case STRING: append_text(string, value.object->text.items, value.object->text.count); break;
  case ARRAY:
    append_word(string, "[");
    for (int i = 0; i < value.object->array.count; i++) {
      append_word(string, i ? ", " : "");
      append_value(string, value.object->array.items[i], depth - 1);
    }
    append_word(string, "]");
    break;
  case TABLE:
    append_word(string, "{");
    for (int i = 0, written = 0; i < value.object->table.capacity; i++) {
      Slot slot = value.object->table.items[i];
      if (slot.key.type == NIL)
        continue;
      append_word(string, written++ ? ", " : "");
      append_value(string, slot.key, depth - 1);
      append_word(string, ": ");
      append_value(string, slot.value, depth - 1);
    }
    append_word(string, "}");
    break;
  }
}
