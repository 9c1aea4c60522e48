-- What both the queue and `events show` need to know of the rules by which an event waits.

-- Reads names and numbers (see rules.c) from ARGV[at] on, up to the one called last. Returns them,
-- and where the next argument is.
local function read_request(at, last)
  local request = {}
  repeat
    request[ARGV[at]], at = tonumber(ARGV[at + 1]), at + 2
  until request[last]
  return request, at
end

local FLAGS = {
  'paused', 'retry_after', 'retried_last', 'started_us', 'succeeded_ms', 'key_mark', 'key_rules', 'indexed', 'keyed_ms',
  'untried_after',
}
local flags = {}
for i, value in ipairs(call('HMGET', endpoint .. 'flags', unpack(FLAGS))) do
  flags[FLAGS[i]] = value
end
key_marks[endpoint] = flags.key_mark

local now_us = time[1] * 1000000 + time[2]

-- When the rate next allows a start. The clock may have been set back since the last.
local function rate_allows_us(rules)
  return rules.interval_us and math.min(tonumber(flags.started_us) or 0, now_us) + rules.interval_us or 0
end

-- When a debounced event may start. 'bursts' has the arrival of the first that it stands in for.
local function debounce_ends_us(rules, key, position)
  local first = tonumber(call('HGET', endpoint .. 'bursts', key)) or position
  return math.min(position + rules.debounce_ms * 1000, first + 10 * rules.debounce_ms * 1000)
end

local NO_VALUE = string.rep('\0', 12)
local function has_value(key)
  return key:sub(5) ~= NO_VALUE
end

-- Up to count of a key's entries in the index, from that kind on.
local function entries_of(key, kind, count)
  return call('ZRANGEBYLEX', endpoint .. 'by_key', '[' .. key .. kind, '(' .. key .. '9', 'LIMIT', '0', count)
end

local function read_entry(entry)
  return entry and { kind = entry:sub(17, 17), order = entry:sub(18, 33), token = entry:sub(34), entry = entry }
end

-- The retry and the new event of that key that may run next, if any. Retries take turns with new
-- events within a key too, but in strict order nothing overtakes one. firsts, if it is given, has
-- each key's first entry.
local function next_of_key(rules, key, firsts)
  local first = read_entry(firsts and firsts[key] or not firsts and entries_of(key, RUNNING, '1')[1])
  if not first or first.kind == RUNNING then
    return
  elseif first.kind == PENDING then
    return nil, first
  end
  local has_retried = first.kind == RETRIED_LAST
  local retry = first
  if has_retried then
    retry = read_entry(entries_of(key, RETRYING, '1')[1])
  end
  retry = retry and retry.kind == RETRYING and retry or nil
  local new = read_entry(entries_of(key, PENDING, '1')[1])
  if retry and (rules.strict or not new or (not has_retried and tonumber(retry.order) <= now_ms)) then
    return retry, nil, has_retried
  end
  return not has_retried and retry or nil, new, has_retried
end
