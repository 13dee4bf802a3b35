-- The message that users send, and what each API must return for it.
local order = {}

local FRAME = '{"items":[%s],"note":"%s"}'

-- As many items as fit, and a note that pads the message to exactly `size` bytes.
function order.of_size(size)
  local items, total = {}, 0
  local room = size - #FRAME:format("", "") + 1 -- the last item has no comma
  while true do
    local quantity = #items % 9 + 1
    local item = ('{"sku":"%04d","quantity":%d}'):format(#items, quantity)
    if #item + 1 > room then break end
    items[#items + 1], total, room = item, total + quantity, room - #item - 1
  end
  local message = FRAME:format(table.concat(items, ","), ("x"):rep(room))
  local mediated = ('{"customer":"shopper","total":%d,"order":%s}'):format(total, message)
  return message, { ["pass-through"] = message, mediation = mediated }
end

return order
