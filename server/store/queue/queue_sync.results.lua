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
      if is_full then -- Otherwise a hook that keeps failing would take Redis ever further past its cap.
        line = line:gsub(',"output":".*', ',"output":""}\n')
      end
      if line ~= '' then
        call('APPEND', endpoint .. 'attempts:' .. token, line)
        logged_bytes = logged_bytes + #line
      end
      if state == 'retrying' then
        call('ZADD', endpoint .. 'due', digits(now_ms + wait_ms), token)
      elseif state == 'pending' and wait_ms ~= '0' and now_ms + wait_ms > retry_after_ms then
        retry_after_ms = now_ms + wait_ms
        call('HSET', endpoint .. 'flags', 'retry_after', digits(retry_after_ms))
      end
      release(token, state)
    end
  end
  if #tried > 0 then
    call('HSET', endpoint .. 'tries', unpack(tried))
  end
  charge(logged_bytes)
  return first + count * EACH
end
