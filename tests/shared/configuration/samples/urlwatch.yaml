kind: url
name: News
url: https://news.example/
---
cookies:
  session: sample
filter:
- css:
    exclude: .reviews
    selector: '#product'
- html2text: re
- grepi: Last sold
- strip
headers:
  Accept-Language: de
kind: url
name: Kettle
tags: !!python/object/apply:builtins.frozenset
- - shops
timeout: 30
url: https://shop.example/kettle
---
filter:
- xpath: //div[@id='notices']//li
- html2text
- grep: Road
kind: url
max_tries: 3
name: Notices
url: https://council.example/notices
---
filter:
- element-by-id: orders
kind: browser
name: Account
navigate: https://app.example/account
wait_for: '#orders'
---
enabled: false
filter:
- jq: .items[].count
kind: url
name: Stock
url: https://api.example/stock.json
---
command: touch ran-a-command
kind: shell
name: Disk
---
filter:
- shellpipe: touch ran-a-filter
kind: url
name: Piped
url: https://rates.example/
---
data: q=kettle
kind: url
name: Search
url: https://search.example/find
