<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% if not url %}
  <!-- A sitemap needs full addresses: give docbuild's `url` setting. -->
{% elif home %}
  {% for page in pages or [""] %}
  <url><loc>{{ url }}{{ "" if root == "stable" else home | urlencode ~ "/" }}{{ page }}</loc></url>
  {% endfor %}
  <url><loc>{{ url }}versions.html</loc></url>
{% endif %}
</urlset>
