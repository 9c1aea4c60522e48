-- Counts the claims whose hooks may yet start in spite of a pause.
local count = 0
if call('HEXISTS', endpoint .. 'flags', 'paused') == 1 then
  for _, value in ipairs(call('HVALS', endpoint .. 'claims')) do
    local claim = read_claim(value)
    if not claim.is_known_started and claim.deadline_ms >= now_ms then
      count = count + 1
    end
  end
end
return count
