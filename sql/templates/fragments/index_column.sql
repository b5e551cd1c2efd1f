{{#nullable}}{{.term}}{{/nullable}}{{^nullable}}{{column}}{{collate}}{{/nullable}} {{direction}}
