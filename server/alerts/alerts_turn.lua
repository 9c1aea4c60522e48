-- Takes or ends a receiver's turn to send alerts. ARGV: its identity, and for how many ms it wants the
-- turn. With 0 it ends the turn, and fields and values for the hash 'alerts' follow.
-- Returns that hash, or nil while it is another's turn.
local turn, told = store .. 'alerts_turn', store .. 'alerts'
write_even_if_full()
local holder = call('GET', turn)
if ARGV[2] == '0' then
  for i = 3, #ARGV, 2 do
    call('HSET', told, ARGV[i], ARGV[i + 1])
  end
  return holder == ARGV[1] and call('DEL', turn)
elseif holder and holder ~= ARGV[1] then
  return false
end
call('SET', turn, ARGV[1], 'PX', ARGV[2])
return call('HGETALL', told)
