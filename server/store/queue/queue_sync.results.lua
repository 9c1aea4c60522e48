-- What 'erasures' holds now: the `erase` commands that run, and erased events whose hooks may still.
local erasures
local function erasures_under_way()
  erasures = erasures or call('ZRANGEBYSCORE', endpoint .. 'erasures', digits(now_ms), '+inf')
  return erasures
end

-- Only the details that we write ourselves are sure to be about nobody.
local function without_output(line)
  local attempt = read_line(line)
  local is_ours = attempt.detail == '' or attempt.detail == 'timeout' or attempt.detail:match('^exit %d%d?%d?$')
  attempt.detail, attempt.output = is_ours and attempt.output == '' and attempt.detail or '[erased]', ''
  return whole_line(attempt, WHOLE)
end

local has_succeeded = false
local function take_result(token, position, state, wait_ms)
  if state ~= 'pending' then
    release(token, position, state, wait_ms)
  else
    put_back(token, position)
    if wait_ms ~= '0' and now_ms + wait_ms > (tonumber(flags.retry_after) or 0) then
      set_flag('retry_after', digits(now_ms + wait_ms))
    end
  end
  has_succeeded = has_succeeded or state == 'done'
end

-- content_sizes are those of the events' records and bodies, or 0 where the receiver does not know.
local function log_attempts(tokens, lines, content_sizes)
  local log_sizes, growth = add_to_logs(tokens, lines, request.logs_may_grow and not is_full)
  for i = 1, #tokens do
    known_sizes[tokens[i]] = content_sizes[i] ~= '0' and content_sizes[i] + log_sizes[i]
  end
  charge(growth)
end

-- Returns the claim and its position. The claims that one sync has made share all else.
local claims_by_maker = {}
local function claim_and_position(value)
  local position, maker = value:match('^%d+ (%d+) (.*)')
  if not maker then
    return read_claim(value)
  end
  claims_by_maker[maker] = claims_by_maker[maker] or read_claim(value)
  return claims_by_maker[maker], position
end

-- Stores count results, which start at ARGV[first], and returns where the next argument is.
-- A result counts only while the claim that it belongs to still stands.
local function take_results(first, count)
  local EACH, tokens, tried, tried_count = 7, {}, {}, 0
  local logged, lines, content_sizes, logged_count = {}, {}, {}, 0
  for i = 1, count do
    tokens[i] = ARGV[first + (i - 1) * EACH]
  end
  local values = request.renews and {} or call('HMGET', endpoint .. 'claims', unpack(tokens))
  for i = 1, count do
    local token, claimed_by, state, tries, wait_ms, line, content_size =
        unpack(ARGV, first + (i - 1) * EACH, first + i * EACH - 1)
    local claim, position = claims[token], nil
    if values[i] then
      claim, position = claim_and_position(values[i])
    end
    if claim and claim.number == claimed_by and is_namesake(claim) then
      if state ~= 'pending' and tries ~= usual_tries(state) then
        tried[tried_count + 1], tried[tried_count + 2], tried_count = token, tries, tried_count + 2
      end
      take_result(token, position or claim.position, state, wait_ms)
      if line ~= '' then
        logged_count = logged_count + 1
        logged[logged_count], content_sizes[logged_count] = token, content_size
        lines[logged_count] = (claim.saw_erasure or erasures_under_way()[1]) and without_output(line) or line
      end
    elseif not claim and call('ZSCORE', endpoint .. 'erasures', token) then
      erasures_under_way() -- The other results of this sync still count as under way during it.
      end_erasure(token)
      for _, each in pairs(claims) do
        each.saw_erasure = true
      end
      announce('changed')
      sync_again_in(0)
    end
  end
  if tried_count > 0 then
    call('HSET', endpoint .. 'tries', unpack(tried))
  end
  if has_succeeded and math.abs(now_ms - (flags.succeeded_ms or 0)) >= 1000 then
    set_flag('succeeded_ms', digits(now_ms))
  end
  log_attempts(logged, lines, content_sizes)
  return first + count * EACH
end
