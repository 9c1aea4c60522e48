-- Keeps an attempt log small. Its first and its latest attempt are whole lines, as attempt.c writes
-- them. Those between are short: [attempt, result, detail, started_at, duration_ms].
local LOG_BYTES = 40800 -- Redis gives a slightly longer string 48 KB.
local PREPAID_LOG_BYTES = 400
local WHOLE = { detail = 400, output = 10000 } -- bytes of JSON
local BRIEF = { detail = 80, output = 160 }
local SHORT_DETAIL_BYTES = 56

-- The first place from `at` on where a character of a JSON string's content starts.
local function character_from(text, at)
  local escape = text:find('\\', 1, true)
  while escape and escape < at do
    local after = escape + (text:sub(escape + 1, escape + 1) == 'u' and 6 or 2)
    at, escape = math.max(at, after), text:find('\\', after, true)
  end
  return text:find('[^\128-\191]', at) or #text + 1
end

local function start_of(text, bytes)
  return #text > bytes and text:sub(1, character_from(text, bytes - 7) - 1) .. '...' or text
end

local function end_of(text, bytes)
  return #text > bytes and text:sub(character_from(text, #text - bytes + 1)) or text
end

-- Returns nil for a short line. `erase` leaves the members of a line in another order.
local function read_line(line)
  local number, result = line:match('^{"attempt":(%d+),"result":"(%a+)"')
  local started_at, duration_ms = line:match(',"started_at":"([^"]*)","duration_ms":(%d+)')
  local detail = line:match(',"detail":"(.-)","started_at":"') or line:match(',"detail":"(.-)","output":"')
  local _, before_output = line:find(',"output":"', 1, true)
  return number and started_at and detail and before_output and {
    number = number, result = result, started_at = started_at, duration_ms = duration_ms,
    detail = detail, output = line:sub(before_output + 1, -3),
  }
end

local function whole_line(attempt, most)
  return table.concat {
    '{"attempt":', attempt.number, ',"result":"', attempt.result, '","detail":"', start_of(attempt.detail, most.detail),
    '","started_at":"', attempt.started_at, '","duration_ms":', attempt.duration_ms,
    ',"output":"', end_of(attempt.output, most.output), '"}',
  }
end

local function cut_line(line, most)
  local attempt = #line > most.detail and read_line(line)
  return attempt and whole_line(attempt, most) or line
end

local function short_line(line)
  local attempt = line:sub(1, 1) == '{' and read_line(line)
  return attempt and table.concat {
    '[', attempt.number, ',"', attempt.result, '","', start_of(attempt.detail, SHORT_DETAIL_BYTES), '","',
    attempt.started_at, '",', attempt.duration_ms, ']',
  } or line
end

local function has_output(line)
  return line:sub(1, 1) == '{' and line:sub(-12) ~= '"output":""}'
end

-- Returns the log within most_bytes. The oldest short lines give way, and at last the first line.
local function fit_log(log, most_bytes)
  local lines, at, first_output, last_output = {}, 1, nil, nil
  while at <= #log do
    local line_end = log:find('\n', at, true) or #log + 1
    lines[#lines + 1], at = log:sub(at, line_end - 1), line_end + 1
    if has_output(lines[#lines]) then
      first_output, last_output = first_output or #lines, #lines
    end
  end
  local is_whole, bytes = { [first_output or 1] = true, [last_output or 1] = true, [#lines] = true }, 0
  for i, line in ipairs(lines) do
    lines[i] = (is_whole[i] and cut_line(line, WHOLE) or short_line(line)) .. '\n'
    bytes = bytes + #lines[i]
  end
  for _, spares_whole in ipairs { true, false } do
    for i = 1, #lines - 1 do
      if bytes > most_bytes and not (spares_whole and is_whole[i]) then
        bytes, lines[i] = bytes - #lines[i], ''
      end
    end
  end
  return table.concat(lines)
end

-- Returns the log's size, and by how many bytes it grew.
local function add_to_log(key, line, may_grow)
  if call('SET', key, line, 'NX') then
    return #line, #line
  end
  local before = call('GET', key)
  local log = fit_log(before .. line, math.min(may_grow and LOG_BYTES or math.max(#before, PREPAID_LOG_BYTES), LOG_BYTES))
  call('SET', key, log)
  return #log, #log - #before
end

-- Adds a line to the log of each event. Unless they may, the logs grow only to what their events have
-- prepaid. Returns their sizes, and by how many bytes they grew.
local function add_to_logs(tokens, lines, may_grow)
  local logs, sizes, growth, key_start = {}, {}, 0, endpoint .. 'attempts:'
  for i = 1, #tokens do
    logs[2 * i - 1], logs[2 * i] = key_start .. tokens[i], cut_line(lines[i], may_grow and WHOLE or BRIEF) .. '\n'
  end
  local are_all_new = #tokens > 0 and call('MSETNX', unpack(logs)) == 1
  for i = 1, #tokens do
    local size, grown = #logs[2 * i], #logs[2 * i]
    if not are_all_new then
      size, grown = add_to_log(logs[2 * i - 1], logs[2 * i], may_grow)
    end
    sizes[i], growth = size, growth + grown
  end
  return sizes, growth
end
