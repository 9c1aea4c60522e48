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

-- Returns by how many bytes the event's log grew.
local function take_result(token, claim, state, wait_ms, line)
  if state ~= 'pending' then
    release(token, state, wait_ms)
  else
    put_back(token)
    if wait_ms ~= '0' and now_ms + wait_ms > (tonumber(flags.retry_after) or 0) then
      set_flag('retry_after', digits(now_ms + wait_ms))
    end
  end
  if state == 'done' and math.abs(now_ms - (flags.succeeded_ms or 0)) >= 1000 then
    set_flag('succeeded_ms', digits(now_ms))
  end
  if line == '' then
    return 0
  elseif claim.saw_erasure or erasures_under_way()[1] then
    line = without_output(line)
  end
  return add_to_log(token, line, request.logs_may_grow and not is_full)
end

-- Stores count results, which start at ARGV[first], and returns where the next argument is.
-- A result counts only while the claim that it belongs to still stands.
local function take_results(first, count)
  local EACH, tokens, tried, logged_bytes = 6, {}, {}, 0
  for i = 1, count do
    tokens[i] = ARGV[first + (i - 1) * EACH]
  end
  local values = request.renews and {} or call('HMGET', endpoint .. 'claims', unpack(tokens))
  for i, token in ipairs(tokens) do
    local claimed_by, state, tries, wait_ms, line = unpack(ARGV, first + (i - 1) * EACH + 1, first + i * EACH - 1)
    local claim = values[i] and read_claim(values[i]) or claims[token]
    claims[token] = claim
    if claim and claim.number == claimed_by and is_namesake(claim) then
      if state ~= 'pending' then
        tried[#tried + 1], tried[#tried + 2] = token, tries
      end
      logged_bytes = logged_bytes + take_result(token, claim, state, wait_ms, line)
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
  if #tried > 0 then
    call('HSET', endpoint .. 'tries', unpack(tried))
  end
  charge(logged_bytes)
  return first + count * EACH
end
