# yaml-language-server: $schema=jobs.schema.json
url: https://news.example/
params:
  edition: eu
additions_only: true
name: News
note: The front page
---
# yaml-language-server: $schema=jobs.schema.json
url: https://shop.example/kettle
retries: 2
filters:
- element-by-class: price
- html2text
- keep_lines_containing: EUR
- delete_lines_containing:
    re: \d+ viewers
name: Kettle
---
# yaml-language-server: $schema=jobs.schema.json
use_browser: true
url: https://app.example/account
http_credentials: sample:password
wait_for_selector: '#orders'
wait_for_timeout: 2
name: Account
---
# yaml-language-server: $schema=jobs.schema.json
url: https://shop.example/terms
filters:
- html2text
- between:
    start: Returns
    end: Privacy
name: Terms
---
# yaml-language-server: $schema=jobs.schema.json
command: touch ran-a-command
name: Uptime
---
# yaml-language-server: $schema=jobs.schema.json
url: https://rates.example/
differ:
  name: command
  command: touch ran-a-differ
filters:
- execute: touch ran-a-filter
name: Rates
