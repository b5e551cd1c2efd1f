-- Every row, in any order.
SELECT {{#held , }}e.{{column}}{{/held}} FROM {{> side}} e
